#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace compilescope {

// Where a result goes: standard output, or a file that is replaced whole or not at all.
// Every method throws Error when the system refuses.
class Output {
 public:
  // Standard output without a path, or for "-".
  explicit Output(const std::optional<std::filesystem::path>& path = std::nullopt);
  ~Output();
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  void write(std::string_view bytes);
  // For what people read. In a GitHub job's log, the runner obeys nothing that is quoted in it.
  void write_text(std::string_view text);
  // Publishes the file. Without this call, what stood at the path is untouched.
  void commit();

  bool is_terminal() const;

 private:
  [[noreturn]] void fail(int error_number) const;

  int descriptor_ = -1;
  std::string name_;
  std::filesystem::path target_;
  std::filesystem::path draft_;
};

void write_file(const std::filesystem::path& path, std::string_view bytes);
void write_stdout(std::string_view bytes);

}  // namespace compilescope
