#include "input/growing_folder.h"

#include <chrono>
#include <string>
#include <system_error>
#include <utility>

namespace compilescope {
namespace {

namespace fs = std::filesystem;

// Two changes within one tick of a file system's clock leave a folder the same date.
constexpr auto kCoarsestTick = std::chrono::seconds(2);

}  // namespace

GrowingFolder::GrowingFolder(fs::path root, std::function<bool(std::string_view)> is_unrelated)
    : root_(std::move(root)), is_unrelated_(std::move(is_unrelated)) {
  listed_.emplace(root_, fs::file_time_type::min());
}

std::vector<fs::path> GrowingFolder::take_new_files() {
  std::vector<fs::path> found;
  // A subfolder sorts after its parent, so this loop reaches those that it adds.
  for (auto& [folder, listed] : listed_) {
    std::error_code absent;
    const fs::file_time_type changed = fs::last_write_time(folder, absent);
    if (!absent && changed != listed) {
      const bool is_recent =
          std::chrono::abs(fs::file_time_type::clock::now() - changed) < kCoarsestTick;
      listed = is_recent ? fs::file_time_type::min() : changed;
      list(folder, found);
    }
  }
  return found;
}

void GrowingFolder::list(const fs::path& folder, std::vector<fs::path>& found) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (files_.contains(entry->path())) {
      continue;
    }
    std::error_code gone;
    const std::string name = "/" + entry->path().native().substr(root_.native().size());
    if (entry->is_directory(gone) && !entry->is_symlink(gone) && !is_unrelated_(name + "/")) {
      listed_.emplace(entry->path(), fs::file_time_type::min());
    } else if (entry->is_regular_file(gone) && !is_unrelated_(name)) {
      found.push_back(*files_.insert(entry->path()).first);
    }
  }
}

}  // namespace compilescope
