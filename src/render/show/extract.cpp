#include "render/show/extract.h"

#include <fmt/format.h>

#include <cstddef>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "base/output.h"
#include "base/strings.h"

namespace compilescope {
namespace {

namespace fs = std::filesystem;

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) {
    throw Error(fmt::format("{}: cannot make the folder: {}", folder.string(), error.message()),
                "Give --extract a folder that you may write to.");
  }
}

}  // namespace

std::string safe_file_name(std::string_view name) {
  constexpr std::size_t kLongestName = 150;
  std::string safe(name.substr(0, kLongestName));
  for (char& c : safe) {
    const bool is_ascii_name = is_name_char(c) && static_cast<unsigned char>(c) < 0x80;
    const bool is_inner_mark = &c != safe.data() && (c == '.' || c == '-' || c == '@');
    c = is_ascii_name || is_inner_mark ? c : '_';
  }
  return safe.empty() ? "_" : safe;
}

ArtifactFolder::ArtifactFolder(fs::path root) : root_(std::move(root)) {
  if (std::error_code ignored; fs::exists(root_, ignored) && !(fs::is_directory(root_, ignored) &&
                                                               fs::is_empty(root_, ignored))) {
    throw Error(fmt::format("{} exists, and is not an empty folder", root_.string()),
                "Give --extract a new or empty folder.");
  }
}

void ArtifactFolder::write(const std::vector<std::string>& folders, const ArtifactCatalog& catalog,
                           const std::vector<Artifact>& artifacts) {
  fs::path folder = root_;
  for (const std::string& name : folders) {
    folder /= safe_file_name(name);
  }
  if (!artifacts.empty()) {
    make_folder(folder);
  }
  for (const Artifact& artifact : artifacts) {
    const ArtifactText content = catalog.text(artifact);
    const std::string stem = safe_file_name(artifact.name);
    fs::path path = folder / fmt::format("{}.{}", stem, content.language);
    // Some file systems do not tell upper case from lower.
    for (int copy = 2; !taken_.insert(to_lower(path.string())).second; ++copy) {
      path = folder / fmt::format("{}-{}.{}", stem, copy, content.language);
    }
    write_file(path, content.text);
  }
}

}  // namespace compilescope
