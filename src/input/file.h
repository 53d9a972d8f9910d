#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "input/byte_stream.h"

namespace compilescope {

// A file, read from `offset` on. Throws Error, naming the file, when it cannot be read.
class FileStream final : public ByteStream {
 public:
  explicit FileStream(const std::filesystem::path& path, std::uint64_t offset = 0);
  // Takes over an open descriptor.
  FileStream(int descriptor, std::string name);
  ~FileStream() override;

  std::size_t read(std::span<char> buffer) override;

 private:
  [[noreturn]] void fail(int error_number) const;

  std::string name_;
  int descriptor_;
};

// Stops once it has more than `most` bytes.
std::string read_rest(ByteStream& stream, std::size_t most);
// For small files.
std::string read_file(const std::filesystem::path& path);

}  // namespace compilescope
