#pragma once

// What `fix --for step` could try next.

#include <vector>

#include "fix/lab.h"

namespace compilescope {

// The changes that screens with Dynamo alone show to mend breaks and fallbacks to eager, and with a
// horizon recompiles too. They are timed as one. Adds the refusals to `trials`.
Changes whole_graph_changes(Lab& lab, std::vector<TrialRecord>& trials);

// What the survey of the job with `kept` suggests, the most promising first.
Changes tunings_for(Lab& lab, const TrialRun& survey, const Changes& kept);

// The job in eager mode, with those of `kept` that need no compile.
Changes without_compiling(Lab& lab, const TrialRun& survey, const Changes& kept);

}  // namespace compilescope
