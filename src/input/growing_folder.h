#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <string_view>
#include <vector>

namespace compilescope {

// Finds the files that appear below a folder. It lists only the subfolders that have changed.
class GrowingFolder {
 public:
  // `is_unrelated` is asked as SourceVisitor's is.
  GrowingFolder(std::filesystem::path root, std::function<bool(std::string_view)> is_unrelated);

  // Each regular file once. Links to folders are not followed.
  std::vector<std::filesystem::path> take_new_files();

 private:
  void list(const std::filesystem::path& folder, std::vector<std::filesystem::path>& found);

  std::filesystem::path root_;
  std::function<bool(std::string_view)> is_unrelated_;
  std::map<std::filesystem::path, std::filesystem::file_time_type> listed_;  // With their dates.
  std::set<std::filesystem::path> files_;
};

}  // namespace compilescope
