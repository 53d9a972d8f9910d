#include "job/free_memory.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>

#include "base/strings.h"

namespace compilescope {
namespace {

namespace fs = std::filesystem;

// The number after `label`, or else the first in the file.
std::optional<std::int64_t> number_in(const fs::path& path, std::string_view label = "") {
  std::ifstream file(path);
  for (std::string word; !label.empty() && file >> word && word != label;) {
  }
  std::int64_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

}  // namespace

std::int64_t free_memory() {
  std::int64_t bytes = number_in("/proc/meminfo", "MemAvailable:").value_or(0) * 1024;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_version_1 = contains(line, ":memory:");
    const fs::path root = is_version_1 ? "/sys/fs/cgroup/memory" : "/sys/fs/cgroup";
    for (fs::path group = after(line, ":/");; group = group.parent_path()) {
      const char* limit = is_version_1 ? "memory.limit_in_bytes" : "memory.max";
      bytes = std::min(bytes, number_in(root / group / limit).value_or(bytes));
      if (group.empty()) {
        break;
      }
    }
  }
  return bytes;
}

}  // namespace compilescope
