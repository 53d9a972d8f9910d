#pragma once

#include "model/run.h"

namespace compilescope::trace {

// Traces before torch 2.6 give a break's reason without its place, and no sign at all of a branch
// on a tensor. Both can be deduced from the resume functions that were compiled next.
void deduce_old_breaks(Process& process);

}  // namespace compilescope::trace
