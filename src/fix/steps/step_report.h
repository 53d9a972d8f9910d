#pragma once

// Puts what `fix --for step` has measured into the report.

#include <optional>

#include "fix/steps/race.h"

namespace compilescope {

void describe_unchanged_step(FixReport& report, Lab& lab, const StepTimer& timer,
                             const TrialRun& survey);

// `times` are those of the runs that were to confirm the changes which won `best`.
void describe_gain(FixReport& report, Lab& lab, const Race& best,
                   const std::optional<StepComparison>& times, bool is_confirmed);

// A run's own report counts the other run's turns as steps, and its caches were warm.
void describe_times(Measurement& measurement, const std::optional<StepComparison>& times,
                    StepSide StepComparison::* side);

std::optional<StepComparison> reversed(std::optional<StepComparison> times);

}  // namespace compilescope
