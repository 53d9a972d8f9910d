#include "remedies/tuning/tuning.h"

namespace compilescope::tunings {

Remedy skip_guards() {
  return tuning("skip-guards", [](const StepFacts& step, const Clues& clues) {
    Change change = lines_at_top(
        "Skip the guards on modules, except those on their training flags.",
        python_template("tunings/skip_guards"),
        clues.release() >= TorchRelease(2, 8) ? step.share_of({"guards"}) * host_share(step) : 0);
    change.assumption =
        "After its first compiled call, no module gets another attribute, hook, submodule or "
        "parameter, no parameter changes its shape, dtype or device, and no differently "
        "configured model of the same class is compiled.";
    return std::vector{change};
  });
}

}  // namespace compilescope::tunings
