#pragma once

#include <filesystem>
#include <vector>

#include "base/function_ref.h"
#include "model/report.h"

namespace compilescope {

struct Context;  // rules/rule.h

struct DiagnoseOptions {
  // Folders in which to look for source files that are not at the paths in the log.
  std::vector<std::filesystem::path> source_roots;
};

Report diagnose(Run run, const DiagnoseOptions& options = {});

// The same up to the advice, which is left out. `inspect` sees the analyses behind the report too.
void inspect_diagnosis(Run run, const DiagnoseOptions& options,
                       FunctionRef<void(const Context&)> inspect);

}  // namespace compilescope
