#pragma once

#include <sys/types.h>

#include <filesystem>
#include <set>

namespace compilescope {

// Parents come before their children, so that no launcher lives to react to a worker's end. It
// needs /proc, and so does nothing on macOS.
void signal_descendants(pid_t ancestor, int signal_number);

// One that has ended and waits for its parent does not.
bool process_exists(pid_t pid);

// The processes of this machine that have one of these canonical paths open for writing. It needs
// /proc too, and misses those of other users.
std::set<pid_t> writers_of(const std::set<std::filesystem::path>& files);

}  // namespace compilescope
