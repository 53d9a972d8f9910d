#include "remedies/tuning/tuning.h"

namespace compilescope::tunings {

Remedy freezing() {
  return tuning("freezing", [](const StepFacts& step, const Clues& clues) {
    const bool only_infers = !step.needs_gradients && step.optimizers.empty();
    std::vector<Change> changes = inductor_setting(
        step, clues, "freezing", "Compile the weights in as constants, laid out for the kernels.",
        only_infers ? step.graph_share() / 4 : 0);
    for (Change& change : changes) {
      change.assumption = "No weight changes after the first compiled call, and none is loaded.";
    }
    return changes;
  });
}

}  // namespace compilescope::tunings
