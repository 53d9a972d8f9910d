#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/run.h"

namespace compilescope {

// How much longer than usual the other processes took in the steps in which only some made
// `compiles`: for each step, the median over those that compiled nothing in it. Empty without
// recorded steps.
std::optional<double> seconds_waited(const Run& run, const std::vector<std::uint32_t>& processes,
                                     const std::vector<CompileRef>& compiles);

}  // namespace compilescope
