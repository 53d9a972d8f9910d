#include "base/output.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

#include "base/environment.h"
#include "base/error.h"
#include "base/strings.h"

namespace compilescope {

namespace fs = std::filesystem;

Output::Output(const std::optional<fs::path>& path) {
  if (!path || *path == "-") {
    descriptor_ = STDOUT_FILENO;
    name_ = "standard output";
    return;
  }
  name_ = path->string();
  struct stat existing{};
  const bool exists = ::stat(path->c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode)) {
    // A device or a pipe must be written to, not replaced.
    descriptor_ = ::open(path->c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    // Resolving links replaces the file that a link names, not the link.
    std::error_code error;
    target_ = fs::weakly_canonical(*path, error);
    if (error) {
      fail(error.value());
    }
    draft_ =
        target_.parent_path() / fmt::format(".compilescope-{:08x}.tmp", std::random_device()());
    descriptor_ = ::open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                         exists ? existing.st_mode & 0777U : 0666U);
  }
  if (descriptor_ < 0) {
    fail(errno);
  }
}

Output::~Output() {
  if (descriptor_ > STDERR_FILENO) {
    ::close(descriptor_);
  }
  if (!draft_.empty()) {
    ::unlink(draft_.c_str());
  }
}

void Output::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno != EINTR) {
      fail(errno);
    }
  }
}

void Output::write_text(std::string_view text) {
  const auto is_command = [](std::string_view line) {
    return trim_start(line).starts_with("::") || contains(line, "##[");
  };
  if (descriptor_ != STDOUT_FILENO || !is_in_github_actions() ||
      std::ranges::none_of(split(text, "\n"), is_command)) {
    write(text);
    return;
  }
  std::string token = stable_hash(text);
  while (contains(text, token)) {
    token = stable_hash(token);
  }
  write(fmt::format("::stop-commands::{0}\n{1}::{0}::\n", token, text));
}

void Output::commit() {
  if (draft_.empty()) {
    return;
  }
  if (::close(std::exchange(descriptor_, -1)) != 0 ||
      ::rename(draft_.c_str(), target_.c_str()) != 0) {
    fail(errno);
  }
  draft_.clear();
}

bool Output::is_terminal() const {
  return ::isatty(descriptor_) != 0;
}

void Output::fail(int error_number) const {
  const bool is_full = error_number == ENOSPC || error_number == EDQUOT || error_number == EFBIG;
  throw Error(
      fmt::format("cannot write {}: {}", name_, std::generic_category().message(error_number)),
      is_full ? "Free some space, or write to another disk with -o."
              : "Name a file in a folder that exists and that you may write to.");
}

void write_file(const fs::path& path, std::string_view bytes) {
  Output output(path);
  output.write(bytes);
  output.commit();
}

void write_stdout(std::string_view bytes) {
  Output().write(bytes);
}

}  // namespace compilescope
