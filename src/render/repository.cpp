#include "render/repository.h"

#include <system_error>

#include "base/environment.h"
#include "base/strings.h"
#include "model/location.h"

namespace compilescope {
namespace {

namespace fs = std::filesystem;

fs::path find_root(const fs::path& folder) {
  std::error_code ignored;
  for (fs::path here = folder; here.has_relative_path(); here = here.parent_path()) {
    if (fs::exists(here / ".git", ignored)) {
      return here;
    }
  }
  const std::string_view workspace = environment_value("GITHUB_WORKSPACE");
  return workspace.empty() ? folder : fs::weakly_canonical(workspace);
}

}  // namespace

Repository::Repository(const fs::path& folder, const std::vector<fs::path>& source_roots)
    : root_(find_root(fs::weakly_canonical(folder))), folders_(source_roots) {
  folders_.push_back(folder);
  folders_.push_back(root_);
}

std::optional<std::string> Repository::locate(std::string_view file) const {
  if (is_installed_file(file)) {
    return std::nullopt;
  }
  const std::string path = replace_all(file, "\\", "/");
  // The longest tail of the path wins: it tells apart the many files called model.py.
  for (std::string_view tail = path; !tail.empty(); tail = after(tail, "/")) {
    for (const fs::path& folder : folders_) {
      if (std::optional<std::string> found = if_inside(folder / tail)) {
        return found;
      }
    }
  }
  return std::nullopt;
}

std::optional<std::string> Repository::if_inside(const fs::path& path) const {
  std::error_code error;
  if (!fs::is_regular_file(path, error)) {
    return std::nullopt;
  }
  const fs::path relative = fs::canonical(path, error).lexically_relative(root_);
  if (relative.empty() || *relative.begin() == "..") {
    return std::nullopt;
  }
  return relative.generic_string();
}

}  // namespace compilescope
