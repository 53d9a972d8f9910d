#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "read/artifacts/catalog.h"

namespace compilescope {

// Writes artifacts as files below one folder.
class ArtifactFolder {
 public:
  // Throws Error unless `root` is new or empty, so that no file or link in it can be in the way.
  explicit ArtifactFolder(std::filesystem::path root);

  // `folders` and the artifacts' names may be anything: each becomes one harmless part of a path.
  void write(const std::vector<std::string>& folders, const ArtifactCatalog& catalog,
             const std::vector<Artifact>& artifacts);

  std::int64_t files_written() const { return std::ssize(taken_); }

 private:
  std::filesystem::path root_;
  std::set<std::string> taken_;
};

// Short, of letters, digits and "._-@" alone, and never starting with a dot or a dash.
std::string safe_file_name(std::string_view name);

}  // namespace compilescope
