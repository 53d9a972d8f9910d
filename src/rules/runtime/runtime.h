#pragma once

#include <memory>

#include "model/report.h"
#include "model/runtime.h"
#include "rules/breaks/sites.h"
#include "rules/naming.h"

namespace compilescope {

// Null without a profile or an eager run. `report` needs its run and its step summary.
std::shared_ptr<const Runtime> summarize_runtime(const Report& report, const BreakSites& sites,
                                                 const FunctionNames& names);

}  // namespace compilescope
