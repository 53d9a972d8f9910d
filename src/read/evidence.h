#pragma once

#include <string>
#include <vector>

#include "model/run.h"
#include "read/options.h"

namespace compilescope {

// Reads files and folders of any supported kind as one run. Throws Error if they hold no evidence.
Run read_evidence(const std::vector<std::string>& paths, const ReadOptions& options = {});

}  // namespace compilescope
