#pragma once

// When to stop timing. Each ratio is that of one pair of runs, above 1 if the change was faster.

#include <cstdint>
#include <vector>

#include "base/function_ref.h"

namespace compilescope {

enum class Decision : std::uint8_t { kTimeAgain, kKeep, kDrop };

// By what factor the user is better off if the step is `ratio` times as fast.
using Merit = FunctionRef<double(double ratio)>;

// Whether the search goes on with a change. That is quick and so biased, and claims nothing.
Decision decide_to_adopt(const std::vector<double>& ratios, Merit merit, bool took_turns);

// Whether a gain is claimed, from ratios that had no part in choosing the change.
Decision decide_to_claim(const std::vector<double>& ratios, Merit merit, int fewest_pairs);

// The same, where the budget allows no more of them.
bool is_proved_gain(const std::vector<double>& ratios, Merit merit);

}  // namespace compilescope
