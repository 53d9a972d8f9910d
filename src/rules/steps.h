#pragma once

#include <memory>
#include <vector>

#include "model/recording.h"
#include "model/run.h"

namespace compilescope {

// Step i of a run is step i of its slowest rank, among those whose steps come from `source`.
std::vector<Step> slowest_steps(const Run& run, StepSource source);

// How many requests began up to and in the step with this index.
int requests_until(const std::vector<Step>& steps, int index);

// Null without steps.
std::shared_ptr<const StepSummary> summarize_steps(const Run& run);

}  // namespace compilescope
