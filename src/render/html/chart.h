#pragma once

#include "base/json_writer.h"
#include "model/report.h"

namespace compilescope::html {

// The first screen's chart, of the process that compiled longest: a bar for each step, or for each
// compile where there are no steps, split by the findings that its compile time is charged to.
// Null where the evidence has no times.
void write_chart(JsonWriter& json, const Report& report);

}  // namespace compilescope::html
