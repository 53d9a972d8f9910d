#pragma once

// What `fix --for step` adds to the outputs of `fix`.

#include "base/json_writer.h"
#include "model/fix.h"
#include "render/terminal.h"

namespace compilescope {

// Nothing unless compiling is a loss, which is then the first thing to know.
void print_loss_by_compiling(TerminalPage& page, const StepOutcome& step);
// The two sides, if they were confirmed or given, or else why there is no patch.
void print_step_gain(TerminalPage& page, const FixReport& report);
// Where the unchanged job's step goes, and how it could be padded.
void print_step_profile(TerminalPage& page, const StepOutcome& step);
// The value of "step" in fix.json.
void write_step(JsonWriter& json, const FixReport& report);

}  // namespace compilescope
