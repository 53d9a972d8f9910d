#pragma once

// The baseline file is JSON with one finding or function a line, sorted, so that a change to it
// reads well in a review and rarely conflicts in a merge.

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "compare/snapshot.h"

namespace compilescope {

inline constexpr int kBaselineSchema = 1;

// By the run's label, which is empty where there is one run.
using Baseline = std::map<std::string, Snapshot>;

std::string baseline_text(const Baseline& baseline);
// These throw Error, naming the file, unless it is a whole baseline of a version that we know.
Baseline parse_baseline(std::string_view text, const std::filesystem::path& path);
Baseline load_baseline(const std::filesystem::path& path);

// Replaces the runs that `fresh` has, and keeps the file's others. A file that is not a baseline is
// left alone, with an Error.
void update_baseline(const std::filesystem::path& path, Baseline fresh);

}  // namespace compilescope
