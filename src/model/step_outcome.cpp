#include "model/step_outcome.h"

#include <algorithm>
#include <cmath>

namespace compilescope {

std::optional<double> StepSide::step_seconds() const {
  return step ? std::optional(step->seconds) : std::nullopt;
}

std::optional<double> StepComparison::added_warmup_seconds() const {
  if (!before.warmup_seconds || !after.warmup_seconds) {
    return std::nullopt;
  }
  return *after.warmup_seconds - *before.warmup_seconds;
}

std::optional<std::int64_t> StepComparison::break_even_step() const {
  const std::optional<double> added = added_warmup_seconds();
  if (!added || !before.step || speedup.ratio <= 1) {
    return std::nullopt;
  }
  const double saved = before.step->seconds * (1 - 1 / speedup.ratio);
  return static_cast<std::int64_t>(std::ceil(std::max(*added, 0.0) / saved));
}

}  // namespace compilescope
