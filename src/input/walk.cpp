#include "input/walk.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <set>
#include <system_error>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "input/file.h"
#include "input/unpack.h"

namespace compilescope {
namespace {

namespace fs = std::filesystem;

std::string explain(int error_number) {
  return error_number == ELOOP ? "its symbolic links form a loop"
                               : std::generic_category().message(error_number);
}

class Walker {
 public:
  explicit Walker(const SourceVisitor& visitor) : visitor_(visitor) {}

  void visit_standard_input() {
    if (::isatty(STDIN_FILENO) != 0) {
      throw Error("standard input is a terminal, not a log",
                  "Pipe a job into it: python train.py 2>&1 | compilescope -");
    }
    FileStream stream(::dup(STDIN_FILENO), "standard input");
    unpack(stream, {.name = "standard input", .is_named = true}, visitor_);
  }

  // NOLINTBEGIN(misc-no-recursion): no folder is entered twice, and paths have a longest length.
  void visit(const fs::path& path, bool is_named) {
    struct stat facts{};
    if (::stat(path.c_str(), &facts) != 0) {
      refuse(path, errno, is_named);
      return;
    }
    const bool is_folder = S_ISDIR(facts.st_mode);
    if (!is_named && visitor_.is_unrelated(below_root(path) + (is_folder ? "/" : ""))) {
      return;
    }
    if (is_named) {
      root_ = path.string();
    }
    if (is_folder) {
      visit_folder(path, facts, is_named);
    } else if (is_named || S_ISREG(facts.st_mode)) {  // A pipe in a folder might never end.
      visit_file(path, facts, is_named);
    }
  }

 private:
  void visit_folder(const fs::path& path, const struct stat& facts, bool is_named) {
    const std::pair identity(facts.st_dev, facts.st_ino);
    if (open_folders_.contains(identity)) {
      visitor_.on_problem({.file = path.string(),
                           .message = "not followed, as it links to a folder above it (a loop)",
                           .loses_data = false});
    }
    if (!seen_.emplace(facts.st_dev, facts.st_ino, "").second) {
      return;
    }
    std::vector<fs::path> entries;
    std::error_code error;
    for (fs::directory_iterator entry(path, error), end; !error && entry != end;
         entry.increment(error)) {
      entries.push_back(entry->path());
    }
    if (error) {
      refuse(path, error.value(), is_named);
    }
    std::ranges::sort(entries);
    open_folders_.insert(identity);
    for (const fs::path& entry : entries) {
      visit(entry, false);
    }
    open_folders_.erase(identity);
  }
  // NOLINTEND(misc-no-recursion)

  void visit_file(const fs::path& path, const struct stat& facts, bool is_named) {
    // A link under another name may stand for another rank.
    if (!seen_.emplace(facts.st_dev, facts.st_ino, path.filename().string()).second) {
      return;
    }
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
      refuse(path, errno, is_named);
      return;
    }
    FileStream stream(descriptor, path.string());
    PackedFile file{.name = path.string(), .is_named = is_named};
    if (S_ISREG(facts.st_mode)) {
      file.path = path;
      file.size = static_cast<std::uint64_t>(facts.st_size);
    }
    unpack(stream, file, visitor_);
  }

  // What the user named is wanted, whatever the folders above it are called.
  std::string below_root(const fs::path& path) const {
    return "/" + path.string().substr(root_.size());
  }

  void refuse(const fs::path& path, int error_number, bool is_named) const {
    if (is_named) {
      throw Error(fmt::format("cannot read {}: {}", path.string(), explain(error_number)),
                  error_number == ENOENT
                      ? "Check the path, or record a log with: compilescope run -- python train.py"
                      : "Check the path and its permissions.");
    }
    if (!visitor_.is_unrelated(below_root(path))) {
      visitor_.on_problem({.file = path.string(),
                           .message = fmt::format("cannot be read: {}", explain(error_number)),
                           .loses_data = error_number != ELOOP});
    }
  }

  const SourceVisitor& visitor_;
  std::string root_;
  std::set<std::tuple<dev_t, ino_t, std::string>> seen_;
  std::set<std::pair<dev_t, ino_t>> open_folders_;
};

}  // namespace

void walk_paths(const std::vector<std::string>& paths, const SourceVisitor& visitor) {
  Walker walker(visitor);
  for (const std::string& path : paths) {
    if (path == "-") {
      walker.visit_standard_input();
    } else {
      walker.visit(path, true);
    }
  }
}

}  // namespace compilescope
