#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "input/problem.h"
#include "input/source.h"

namespace compilescope {

struct SourceVisitor {
  std::function<void(Source& source)> on_source;
  ProblemSink on_problem;
  // Asked about what a folder or an archive holds, before it is opened. Folders end in a slash.
  std::function<bool(std::string_view path)> is_unrelated;
  // Of the file being read; `size` is 0 where it is unknown. May be empty.
  std::function<void(std::uint64_t bytes_read, std::uint64_t size)> on_progress;
};

// Visits each text that `paths` hold, in a fixed order and with one file open at a time. "-" is
// standard input. Throws Error if a path itself cannot be read, and past the limits in limits.h.
void walk_paths(const std::vector<std::string>& paths, const SourceVisitor& visitor);

}  // namespace compilescope
