#include "remedies/tuning/tuning.h"

namespace compilescope::tunings {

Remedy tf32() {
  return tuning("tf32", [](const StepFacts& step, const Clues&) {
    Change change = lines_at_top("Multiply float32 matrices on the GPU's tensor cores.",
                                 python_template("tunings/tf32"),
                                 step.could_use_tf32 ? step.device_share.value_or(0) / 2 : 0);
    change.assumption = "The model does as well with three decimal digits in those products.";
    change.tradeoff = Tradeoff::kPrecision;
    change.needs_compile = false;
    return std::vector{change};
  });
}

}  // namespace compilescope::tunings
