#pragma once

#include <vector>

#include "model/run.h"

namespace compilescope {

// Adds processes that were read from console logs to `processes`. One that also left a trace only
// fills in what its trace lacks, so that nothing is counted twice.
void join_console(std::vector<Process> consoles, std::vector<Process>& processes);

}  // namespace compilescope
