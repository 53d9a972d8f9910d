#pragma once

#include <filesystem>
#include <vector>

#include "model/report.h"

namespace compilescope {

struct DiagnoseOptions {
  // Folders in which to look for source files that are not at the paths in the log.
  std::vector<std::filesystem::path> source_roots;
};

Report diagnose(Run run, const DiagnoseOptions& options = {});

}  // namespace compilescope
