#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace compilescope {

// The checkout that we run in. Annotations and SARIF name files relative to it.
class Repository {
 public:
  // The root is the nearest folder above `folder` with a .git, else $GITHUB_WORKSPACE, else
  // `folder`.
  explicit Repository(const std::filesystem::path& folder = std::filesystem::current_path(),
                      const std::vector<std::filesystem::path>& source_roots = {});

  // Where a log's file lies in the checkout, which may be at another path than the job's was.
  // Empty for an installed file, and for one that is not here.
  std::optional<std::string> locate(std::string_view file) const;

 private:
  std::optional<std::string> if_inside(const std::filesystem::path& path) const;

  std::filesystem::path root_;
  std::vector<std::filesystem::path> folders_;  // To look in, the root among them.
};

}  // namespace compilescope
