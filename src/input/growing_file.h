#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace compilescope {

// A file that is read while it is written, through rotation and truncation. It need not exist yet.
class GrowingFile {
 public:
  // One that `is_named` may be a pipe or "-", and stays open, so that what is still written to it
  // after a rename is not lost. The files of a folder can be too many for that.
  GrowingFile(std::filesystem::path path, bool is_named);
  ~GrowingFile() { close(); }
  GrowingFile(const GrowingFile&) = delete;
  GrowingFile& operator=(const GrowingFile&) = delete;

  struct Piece {
    std::string_view bytes;    // Empty if there is nothing new.
    bool starts_over = false;  // The bytes before these are no longer in the file.
  };

  // Never waits. Throws Error if the file is there and cannot be read.
  Piece read(std::string& buffer);

  bool is_pipe() const { return is_pipe_; }
  bool is_closed_pipe() const { return is_closed_pipe_; }

 private:
  struct Stamp {
    std::uint64_t inode = 0;
    std::uint64_t size = 0;
    std::int64_t modified = 0;
    bool is_regular = false;

    friend bool operator==(const Stamp&, const Stamp&) = default;
  };

  std::optional<Stamp> stamp_of(int descriptor) const;
  bool open_if_changed();
  void close();
  Piece read_on(std::string& buffer);
  Piece read_pipe(std::string& buffer);
  std::string_view read_at(std::uint64_t offset, std::size_t size, std::string& buffer) const;
  [[noreturn]] void fail(int error_number) const;

  std::filesystem::path path_;
  bool is_named_;
  int descriptor_ = -1;
  bool is_pipe_ = false;
  bool is_closed_pipe_ = false;
  Stamp read_stamp_;  // Of the file when its end was last reached.
  std::uint64_t offset_ = 0;
  std::string last_bytes_;  // Before the offset. A file that has others there is a new one.
};

}  // namespace compilescope
