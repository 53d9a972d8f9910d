#pragma once

#include "base/json_writer.h"
#include "model/report.h"

namespace compilescope::html {

// The keys `processes` and `shared`. Ranks and recompiles repeat the same places, stacks, inputs
// and messages, so each is written once in `shared`, and is its index everywhere else.
void write_processes(JsonWriter& json, const Report& report);

}  // namespace compilescope::html
