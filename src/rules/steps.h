#pragma once

#include <memory>

#include "model/recording.h"
#include "model/run.h"

namespace compilescope {

// Null without steps. Step i of a run is step i of its slowest rank.
std::shared_ptr<const StepSummary> summarize_steps(const Run& run);

}  // namespace compilescope
