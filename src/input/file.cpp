#include "input/file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include "base/error.h"

namespace compilescope {

FileStream::FileStream(const std::filesystem::path& path, std::uint64_t offset)
    : name_(path.string()), descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) {
    fail(errno);
  }
  if (offset > 0 && ::lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET) < 0) {
    const int error_number = errno;
    ::close(descriptor_);
    fail(error_number);
  }
}

FileStream::FileStream(int descriptor, std::string name)
    : name_(std::move(name)), descriptor_(descriptor) {}

FileStream::~FileStream() {
  ::close(descriptor_);
}

std::size_t FileStream::read(std::span<char> buffer) {
  while (true) {
    const ssize_t size = ::read(descriptor_, buffer.data(), buffer.size());
    if (size >= 0) {
      return static_cast<std::size_t>(size);
    }
    if (errno != EINTR) {
      fail(errno);
    }
  }
}

void FileStream::fail(int error_number) const {
  throw Error(
      fmt::format("cannot read {}: {}", name_, std::generic_category().message(error_number)),
      "Check the path and its permissions.");
}

std::string read_rest(ByteStream& stream, std::size_t most) {
  std::string content;
  std::array<char, 65536> buffer{};
  for (std::size_t size = 1; size > 0 && content.size() <= most;) {
    size = stream.read(buffer);
    content.append(buffer.data(), size);
  }
  return content;
}

std::string read_file(const std::filesystem::path& path) {
  FileStream stream(path);
  return read_rest(stream, std::string::npos);
}

}  // namespace compilescope
