#pragma once

// The search of the objectives whose gain shows in PyTorch's counts: screens with Dynamo alone,
// proves with the backend, and then times both sides.

#include "fix/lab.h"

namespace compilescope {

Variant search_by_counts(Lab& lab, FixReport& report);

}  // namespace compilescope
