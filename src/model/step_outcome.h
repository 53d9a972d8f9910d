#pragma once

// What `fix --for step` learns.

#include <cstdint>
#include <optional>
#include <vector>

#include "model/sizes.h"
#include "model/speed.h"
#include "model/speedup.h"
#include "model/step_facts.h"

namespace compilescope {

// One way to run the job.
struct StepSide {
  std::optional<Timing> step;                     // The range is that of the runs' quartiles.
  std::optional<double> warmup_seconds;           // With empty caches. It is timed once.
  std::optional<std::int64_t> peak_memory_bytes;  // Reserved on the GPU, or else resident.

  std::optional<double> step_seconds() const;
};

// Two ways, timed in pairs of runs.
struct StepComparison {
  StepSide before;
  StepSide after;
  Speedup speedup;

  std::optional<double> added_warmup_seconds() const;
  // From which step on `after` has taken less time in all. Empty if never, or unknown.
  std::optional<std::int64_t> break_even_step() const;
};

struct StepOutcome {
  std::optional<int> horizon;
  bool was_compiled = true;  // Whether the job uses torch.compile as it is.
  bool is_on_gpu = false;
  bool took_turns = false;    // The runs of a pair; otherwise one followed the other.
  bool is_too_short = false;  // To be timed, so nothing was tried.
  StepSide unchanged;
  std::vector<StepShare> shares;  // Of the unchanged job's step.
  std::optional<double> device_share;
  std::vector<PaddingPlan> padding;
  // From eager mode to the unchanged job.
  std::optional<StepComparison> compiling;
  // From the unchanged job to the kept changes, or to the user's patch, in runs that chose nothing.
  std::optional<StepComparison> gain;
};

}  // namespace compilescope
