#pragma once

// What the tunings of an optimizer share.

#include <vector>

#include "remedies/tuning/tuning.h"

namespace compilescope::tunings {

// One of each class that can be imported, and is neither fused nor compiled.
std::vector<OptimizerFacts> untuned_optimizers(const StepFacts& step, const Clues& clues);

// Code that refers to the optimizer's class as CLASS.
Python optimizer_template(std::string_view name, const OptimizerFacts& optimizer,
                          std::string_view setting = "");

}  // namespace compilescope::tunings
