#include "remedies/tuning/tuning.h"

namespace compilescope::tunings {

Remedy keep_memory() {
  return tuning("keep-memory", [](const StepFacts& step, const Clues& clues) {
    // Where sizes vary, memory that is kept fits ever fewer tensors, and a trial is too short to
    // show that.
    const bool fits = !step.is_on_cuda && clues.facts.sizes.empty();
    Change change = lines_at_top(
        "Keep freed memory for the next step. Otherwise malloc gives large tensors back to the "
        "system, and each step faults their pages in again.",
        python_template("tunings/keep_memory"), fits ? step.page_fault_share : 0);
    change.needs_compile = false;
    return std::vector{change};
  });
}

}  // namespace compilescope::tunings
