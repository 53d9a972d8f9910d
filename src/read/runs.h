#pragma once

#include "model/run.h"
#include "read/options.h"

namespace compilescope {

// Keeps the fullest copy of each process that was read more than once, as happens with a log that
// lies beside its own archive, tlparse folder or saved report.
void drop_copies(Run& run);

// Files may be given in any order, and merged reports must equal one reading of all their logs.
void sort_processes(std::vector<Process>& processes);

// A rank that repeats shows that the evidence holds several runs. Keeps the chosen one and says so.
// Throws Error if there is no such run.
void choose_run(const RunChoice& choice, Run& run);

}  // namespace compilescope
