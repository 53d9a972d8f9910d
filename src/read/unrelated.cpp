#include "read/unrelated.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "base/containers.h"
#include "base/strings.h"

namespace compilescope {
namespace {

constexpr std::array<std::string_view, 9> kFolders = {
    ".git",          ".hg",           "__pycache__", "__MACOSX", "node_modules",
    "site-packages", "dist-packages", ".mypy_cache", ".recorder"};

// Source code and pages quote PyTorch's messages; checkpoints are large zip archives.
constexpr std::array<std::string_view, 25> kExtensions = {
    "py",          "pyi", "pyc",    "c",   "cc",    "cpp",   "h",   "cu",  "rs",
    "js",          "css", "html",   "htm", "sarif", "patch", "pt",  "pth", "ckpt",
    "safetensors", "npz", "distcp", "whl", "so",    "jar",   "prom"};

// tlparse copies each payload of raw.log into "payloads", and into a folder such as "-_0_1_0".
bool is_tlparse_copy(std::string_view folder, std::string_view file) {
  const auto is_number = [](std::string_view part) { return part == "-" || parse_int(part); };
  if (folder == "payloads") {
    constexpr std::size_t kMd5Digits = 32;
    return before(file, ".txt").size() == kMd5Digits;
  }
  const std::vector<std::string_view> parts = split(folder, "_");
  // Folders named by a date look alike, but their logs do not end in tlparse's counter.
  return parts.size() >= 3 && std::ranges::all_of(parts, is_number) && file.ends_with(".txt") &&
         !is_digit(file.front()) && contains(file, "_") &&
         parse_int(after_last(before(file, ".txt"), "_")) &&
         contains_any(file, {"dynamo", "graph", "reason", "inductor", "aot"});
}

}  // namespace

bool is_unrelated_path(std::string_view path) {
  const std::vector<std::string_view> parts = split(path, "/");
  if (parts.size() < 2) {
    return false;
  }
  const std::string_view file = parts.back();
  return std::any_of(parts.begin(), parts.end() - 1,
                     [](std::string_view folder) { return has(kFolders, folder); }) ||
         (contains(file, ".") && has(kExtensions, to_lower(after_last(file, ".")))) ||
         is_tlparse_copy(parts[parts.size() - 2], file);
}

}  // namespace compilescope
