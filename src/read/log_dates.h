#pragma once

#include <optional>
#include <string_view>

#include "model/run.h"

namespace compilescope {

// Log dates have no year, so they lie on a circle of this length.
inline constexpr double kSecondsInYear = 366.0 * 24 * 60 * 60;

// Seconds into a leap year of "MMDD HH:MM:SS"; empty for any other text.
std::optional<double> seconds_into_year(std::string_view logged);

// Seconds since the epoch of "MMDD HH:MM:SS.ffffff", taken for this machine's local time in the
// last twelve months.
std::optional<double> recent_time(std::string_view logged);

// The time between what two processes logged: 0 if they overlap, empty if either has no dates.
std::optional<double> seconds_apart(const Process& left, const Process& right);

}  // namespace compilescope
