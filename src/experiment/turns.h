#pragma once

// Two runs that are alive at once and take turns, a few steps each. A machine's speed can change
// twofold within a minute, but hardly between two turns.
//
// The leader warms up alone, makes the folder `ready` and waits; only then does the follower start.
// They pass one byte back and forth through two pipes (the recorder's trial/turns.py).

#include <optional>

#include "base/function_ref.h"
#include "experiment/trial_run.h"

namespace compilescope {

struct RunPair {
  TrialRun leader;
  std::optional<TrialRun> follower;  // Empty if the leader did not get as far as `first_step`.
};

// Whether two such runs fit on this machine, each has files of its own, and neither would work
// during the other's turn.
bool can_take_turns(const TrialRun& run, const StepFacts& facts);

RunPair run_in_turns(TrialSpec leader, FunctionRef<TrialSpec()> follower, int first_step,
                     int steps_per_turn);

}  // namespace compilescope
