#pragma once

#include "base/json_writer.h"
#include "model/report.h"

namespace compilescope::html {

// The split of a steady step on each profiled rank, and the comparison with eager; or null.
void write_steady_step(JsonWriter& json, const Report& report);

}  // namespace compilescope::html
