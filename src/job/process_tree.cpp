#include "job/process_tree.h"

#include <cerrno>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.h"
#include "base/strings.h"

namespace compilescope {
namespace {

namespace fs = std::filesystem;

// Processes come and go while this runs, so no failure is an error.
void for_each_entry(const fs::path& folder, FunctionRef<void(const fs::path&)> visit) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    visit(entry->path());
  }
}

void for_each_process(FunctionRef<void(pid_t, const fs::path& folder)> visit) {
  for_each_entry("/proc", [&](const fs::path& folder) {
    if (const std::optional<int> pid = parse_int(folder.filename().native())) {
      visit(*pid, folder);
    }
  });
}

// From "PID (NAME) STATE PARENT …", where the name may hold anything.
std::string state_and_parent(const fs::path& process) {
  std::string stat;
  std::ifstream file(process / "stat");
  std::getline(file, stat, '\0');
  return std::string(after_last(stat, ") "));
}

std::map<pid_t, std::vector<pid_t>> children_by_parent() {
  std::map<pid_t, std::vector<pid_t>> children;
  for_each_process([&](pid_t pid, const fs::path& folder) {
    const std::string fields = state_and_parent(folder);
    if (const std::optional<int> parent = parse_int(between(fields, " ", " "))) {
      children[*parent].push_back(pid);
    }
  });
  return children;
}

}  // namespace

void signal_descendants(pid_t ancestor, int signal_number) {
  std::map<pid_t, std::vector<pid_t>> children = children_by_parent();
  std::vector<pid_t> found = std::move(children[ancestor]);
  for (std::size_t i = 0; i < found.size(); ++i) {
    ::kill(found[i], signal_number);
    const std::vector<pid_t> below = std::move(children[found[i]]);
    found.insert(found.end(), below.begin(), below.end());
  }
}

bool process_exists(pid_t pid) {
  return pid > 0 && (::kill(pid, 0) == 0 || errno == EPERM) &&
         !state_and_parent(fs::path("/proc") / std::to_string(pid)).starts_with('Z');
}

std::set<pid_t> writers_of(const std::set<fs::path>& files) {
  std::set<pid_t> writers;
  for_each_process([&](pid_t pid, const fs::path& folder) {
    for_each_entry(folder / "fd", [&](const fs::path& link) {
      // The link's own permissions say how the file was opened.
      if (std::error_code gone; files.contains(fs::read_symlink(link, gone)) &&
                                (fs::symlink_status(link, gone).permissions() &
                                 fs::perms::owner_write) != fs::perms::none) {
        writers.insert(pid);
      }
    });
  });
  return writers;
}

}  // namespace compilescope
