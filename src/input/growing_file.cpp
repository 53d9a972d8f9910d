#include "input/growing_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "base/error.h"

namespace compilescope {
namespace {

constexpr std::size_t kBytesPerRead = std::size_t{1} << 20U;
constexpr std::size_t kRememberedBytes = 256;

}  // namespace

GrowingFile::GrowingFile(std::filesystem::path path, bool is_named)
    : path_(std::move(path)), is_named_(is_named) {
  if (is_named_ && path_ == "-") {
    descriptor_ = ::dup(STDIN_FILENO);
    is_pipe_ = true;
  }
}

GrowingFile::Piece GrowingFile::read(std::string& buffer) {
  if (!is_pipe_ && !open_if_changed()) {
    return {};
  }
  const Piece piece = is_pipe_ ? read_pipe(buffer) : read_on(buffer);
  if (!is_named_) {
    close();
  }
  return piece;
}

// Of the file at the path, without a descriptor.
std::optional<GrowingFile::Stamp> GrowingFile::stamp_of(int descriptor) const {
  struct stat facts{};
  if ((descriptor < 0 ? ::stat(path_.c_str(), &facts) : ::fstat(descriptor, &facts)) != 0) {
    return std::nullopt;
  }
  return Stamp{facts.st_ino, static_cast<std::uint64_t>(facts.st_size), facts.st_mtime,
               S_ISREG(facts.st_mode)};
}

bool GrowingFile::open_if_changed() {
  const bool is_open = descriptor_ >= 0;
  if (is_open && stamp_of(descriptor_) != read_stamp_) {
    return true;
  }
  // A writer goes on with the renamed file until it is told to open the new one.
  const std::optional<Stamp> named = stamp_of(-1);
  if (!named || named == read_stamp_ || (is_open && named->size == 0)) {
    return false;
  }
  close();
  descriptor_ = ::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor_ < 0 && errno != ENOENT) {
    fail(errno);
  }
  is_pipe_ = is_named_ && descriptor_ >= 0 && !named->is_regular;
  return descriptor_ >= 0;
}

void GrowingFile::close() {
  if (descriptor_ >= 0) {
    ::close(std::exchange(descriptor_, -1));
  }
}

GrowingFile::Piece GrowingFile::read_on(std::string& buffer) {
  const Stamp stamp = stamp_of(descriptor_).value_or(Stamp());
  Piece piece;
  if (read_at(offset_ - last_bytes_.size(), last_bytes_.size(), buffer) != last_bytes_) {
    piece.starts_over = true;
    offset_ = 0;
    last_bytes_.clear();
  }
  // A writer that does not append leaves a hole where the file was truncated.
  while (piece.bytes.empty() && offset_ < stamp.size) {
    piece.bytes =
        read_at(offset_, std::min<std::uint64_t>(stamp.size - offset_, kBytesPerRead), buffer);
    if (piece.bytes.empty()) {
      break;
    }
    offset_ += piece.bytes.size();
    if (last_bytes_.empty()) {
      piece.bytes.remove_prefix(std::min(piece.bytes.find_first_not_of('\0'), piece.bytes.size()));
    }
  }
  last_bytes_ +=
      piece.bytes.substr(piece.bytes.size() - std::min(piece.bytes.size(), kRememberedBytes));
  last_bytes_.erase(0, last_bytes_.size() - std::min(last_bytes_.size(), kRememberedBytes));
  read_stamp_ = offset_ >= stamp.size ? stamp : Stamp();
  return piece;
}

GrowingFile::Piece GrowingFile::read_pipe(std::string& buffer) {
  pollfd ready{.fd = descriptor_, .events = POLLIN};
  if (is_closed_pipe_ || ::poll(&ready, 1, 0) <= 0) {
    return {};
  }
  buffer.resize(std::max(buffer.size(), kBytesPerRead));
  const ssize_t size = ::read(descriptor_, buffer.data(), kBytesPerRead);
  if (size < 0 && errno != EINTR && errno != EAGAIN) {
    fail(errno);
  }
  is_closed_pipe_ = size == 0;
  return {{buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))}};
}

std::string_view GrowingFile::read_at(std::uint64_t offset, std::size_t size,
                                      std::string& buffer) const {
  buffer.resize(std::max(buffer.size(), size));
  ssize_t count = 0;
  while ((count = ::pread(descriptor_, buffer.data(), size, static_cast<off_t>(offset))) < 0) {
    if (errno != EINTR) {
      fail(errno);
    }
  }
  return {buffer.data(), static_cast<std::size_t>(count)};
}

void GrowingFile::fail(int error_number) const {
  throw Error(fmt::format("cannot read {}: {}", path_.string(),
                          std::generic_category().message(error_number)),
              "Check the path and its permissions.");
}

}  // namespace compilescope
