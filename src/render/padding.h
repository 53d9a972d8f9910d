#pragma once

#include <vector>

#include "base/json_writer.h"
#include "model/sizes.h"
#include "render/terminal.h"

namespace compilescope {

// A section of its own; nothing without a plan.
void print_padding(TerminalPage& page, const std::vector<PaddingPlan>& plans);
// The field "padding" of fix.json.
void write_padding(JsonWriter& json, const std::vector<PaddingPlan>& plans);

}  // namespace compilescope
