#include "remedies/tuning/tuning.h"

namespace compilescope::tunings {

Remedy no_compile() {
  return tuning("no-compile", [](const StepFacts&, const Clues& clues) {
    // Unlike removing the call, both keep the keys of the model's state_dict.
    const Python code =
        clues.release() >= TorchRelease(2, 6)
            ? python_template("tunings/no_compile")
            : python_template("setting",
                              {{"SETTING", "torch._dynamo.config.disable"}, {"VALUE", "True"}});
    Change change = lines_at_top("Run in eager mode, as if without torch.compile.", code, 1);
    change.tradeoff = Tradeoff::kNoCompile;
    change.needs_compile = false;
    return std::vector{change};
  });
}

}  // namespace compilescope::tunings
