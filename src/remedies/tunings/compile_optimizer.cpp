#include <fmt/format.h>

#include "remedies/tuning/optimizers.h"
#include "remedies/tuning/tuning.h"

namespace compilescope::tunings {

Remedy compile_optimizer() {
  return tuning("compile-optimizer", [](const StepFacts& step, const Clues& clues) {
    std::vector<Change> changes;
    for (const OptimizerFacts& optimizer : untuned_optimizers(step, clues)) {
      // It promises less than a fused one, which needs no compile.
      Change change =
          lines_at_top(fmt::format("Compile the step of {}.", optimizer.name),
                       optimizer_template("tunings/compile_optimizer", optimizer),
                       step.backend == "inductor" ? step.share_of({"optimizer"}) / 2 : 0);
      change.id = "compile-optimizer:" + optimizer.name;
      change.tradeoff = Tradeoff::kMoreCompiles;
      changes.push_back(std::move(change));
    }
    return changes;
  });
}

}  // namespace compilescope::tunings
