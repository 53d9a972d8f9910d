#include "base/containers.h"
#include "remedies/tuning/tuning.h"

namespace compilescope::tunings {

Remedy max_autotune() {
  return tuning("max-autotune", [](const StepFacts& step, const Clues& clues) {
    // On a CPU, Inductor has kernels to choose from only for frozen weights.
    const bool is_frozen = clues.value_of({"torch._inductor.config.freezing"}) == "True" ||
                           has(step.named_options, "freezing");
    const double in_kernels = step.device_share.value_or(is_frozen ? step.graph_share() : 0);
    return inductor_setting(step, clues, "max_autotune",
                            "Time several kernels for each matrix product, and take the fastest.",
                            in_kernels / 10);
  });
}

}  // namespace compilescope::tunings
