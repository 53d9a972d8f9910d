#include "remedies/tuning/optimizers.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/containers.h"
#include "base/strings.h"

namespace compilescope::tunings {

std::vector<OptimizerFacts> untuned_optimizers(const StepFacts& step, const Clues& clues) {
  std::vector<OptimizerFacts> untuned;
  for (const OptimizerFacts& optimizer : step.optimizers) {
    const auto has_fused = [&](const Change& change) {
      return change.id == "fused-optimizer:" + optimizer.name;
    };
    const bool is_importable = !optimizer.module.empty() && !optimizer.module.ends_with("main__");
    if (is_importable && !optimizer.has_on("fused") &&
        std::ranges::none_of(clues.cures, has_fused) &&
        std::ranges::count(clues.facts.targets, optimizer.name, &CompileTarget::name) == 0 &&
        std::ranges::count(untuned, optimizer.name, &OptimizerFacts::name) == 0) {
      untuned.push_back(optimizer);
    }
  }
  return untuned;
}

Python optimizer_template(std::string_view name, const OptimizerFacts& optimizer,
                          std::string_view setting) {
  Python python = python_template(name, {{"CLASS", optimizer.module + "." + optimizer.name},
                                         {"SUFFIX", to_lower(optimizer.name)},
                                         {"SETTING", setting}});
  if (optimizer.module != "torch.optim") {
    python.imports.push_back(optimizer.module);
  }
  return python;
}

}  // namespace compilescope::tunings
