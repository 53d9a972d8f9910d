#pragma once

#include "base/output.h"
#include "model/report.h"
#include "read/profile/compile_events.h"

namespace compilescope {

// One Chrome trace of steps, compiles, breaks and profiled spans, with a process for each rank.
// `events` is the store that the report's logs were read with. Without it, or for a saved report,
// a compile's phases are laid end to end from their totals.
void write_perfetto(const Report& report, const CompileEvents* events, Output& output);

}  // namespace compilescope
