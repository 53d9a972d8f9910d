#include "read/artifacts/spool.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <system_error>

#include "base/error.h"

namespace compilescope {
namespace {

static_assert(sizeof(std::size_t) == 8, "A text is known by its size and a 64-bit hash.");

std::filesystem::path temporary_folder() {
  std::error_code error;
  std::filesystem::path folder = std::filesystem::temp_directory_path(error);
  return error ? "/tmp" : folder;
}

[[noreturn]] void fail(int error_number) {
  throw Error(
      fmt::format("{}: cannot keep the log's artifacts there: {}", temporary_folder().string(),
                  std::generic_category().message(error_number)),
      "Set TMPDIR to a folder with as much free space as the logs take.");
}

int open_nameless_file() {
  std::string path = (temporary_folder() / "compilescope-XXXXXX").string();
  const int descriptor = ::mkstemp(path.data());
  if (descriptor < 0) {
    fail(errno);
  }
  ::unlink(path.c_str());
  return descriptor;
}

}  // namespace

Spool::~Spool() {
  if (descriptor_ >= 0) {
    ::close(descriptor_);
  }
}

Extent Spool::add(std::string_view text) {
  if (text.empty()) {
    return {};
  }
  const std::size_t hash = std::hash<std::string_view>()(text);
  const std::scoped_lock lock(mutex_);
  Extent& extent = by_hash_[hash];
  if (extent.size != text.size()) {
    if (!tail_.empty() && tail_.size() + text.size() > memory_bytes_) {
      flush();
    }
    extent = {flushed_bytes_ + tail_.size(), text.size()};
    tail_.append(text);
  }
  return extent;
}

void Spool::flush() {
  if (descriptor_ < 0) {
    descriptor_ = open_nameless_file();
  }
  for (std::string_view rest = tail_; !rest.empty();) {
    const ssize_t written = ::write(descriptor_, rest.data(), rest.size());
    if (written < 0 && errno != EINTR) {
      fail(errno);
    }
    rest.remove_prefix(written < 0 ? 0 : written);
  }
  flushed_bytes_ += tail_.size();
  tail_.clear();
}

std::string Spool::read(Extent extent) const {
  if (extent.offset >= flushed_bytes_) {
    return tail_.substr(extent.offset - flushed_bytes_, extent.size);
  }
  std::string text(extent.size, '\0');
  for (std::size_t done = 0; done < text.size();) {
    const ssize_t got = ::pread(descriptor_, &text[done], text.size() - done,
                                static_cast<off_t>(extent.offset + done));
    if (got == 0 || (got < 0 && errno != EINTR)) {
      fail(got == 0 ? EIO : errno);
    }
    done += got < 0 ? 0 : got;
  }
  return text;
}

}  // namespace compilescope
