#pragma once

#include "model/run.h"
#include "model/step_facts.h"
#include "patch/patch.h"

namespace compilescope {

// Gives each location in the evidence of a patched job its line in the user's file, so that trials
// with different patches can be compared, and the next change is made against the file on disk.
void restore_original_lines(Run& run, const Patch& patch);
// Leaves out the lines that the patch wrote.
void restore_original_lines(StepFacts& facts, const Patch& patch);

}  // namespace compilescope
