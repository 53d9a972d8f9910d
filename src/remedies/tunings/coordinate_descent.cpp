#include "remedies/tuning/tuning.h"

namespace compilescope::tunings {

Remedy coordinate_descent() {
  return tuning("coordinate-descent", [](const StepFacts& step, const Clues& clues) {
    return inductor_setting(step, clues, "coordinate_descent_tuning",
                            "Search for the best block sizes of each Triton kernel.",
                            step.is_on_cuda ? step.device_share.value_or(0) / 15 : 0);
  });
}

}  // namespace compilescope::tunings
