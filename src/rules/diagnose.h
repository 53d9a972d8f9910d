#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "model/report.h"

namespace compilescope {

struct Context;  // rules/rule.h

struct DiagnoseOptions {
  // Folders in which to look for source files that are not at the paths in the log.
  std::vector<std::filesystem::path> source_roots;
  // Called with the finished report, while the analyses behind it still exist.
  std::function<void(const Context&)> inspect;
};

Report diagnose(Run run, const DiagnoseOptions& options = {});

}  // namespace compilescope
