#pragma once

#include <vector>

#include "base/json_value.h"
#include "model/sizes.h"

namespace compilescope {

// Adds a `sizes` event of the recorder's trial/sizes.py, which tells of one compiled object in one
// process. One whose sizes never vary adds nothing, nor does a damaged one.
void add_sizes(std::vector<SizesSeen>& all, const JsonValue& event);

}  // namespace compilescope
