#pragma once

// A report's numbers as named rows, so that runs can be laid side by side.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/report.h"

namespace compilescope {

enum class Unit : std::uint8_t { kCount, kSeconds, kMicroseconds };

struct Figure {
  std::string_view key;  // As in JSON.
  std::string_view label;
  Unit unit = Unit::kCount;
  std::optional<double> value;
  std::string_view bound;  // "≥" or "≤" where the value is only that.
};

// Each gives the same rows for every report.
std::vector<Figure> total_figures(const Report& report);
std::vector<Figure> phase_figures(const Report& report);
std::vector<Figure> cache_figures(const Report& report);
std::vector<Figure> step_figures(const Report& report);
std::vector<Figure> runtime_figures(const Report& report);

bool has_profile(const Report& report);

// "unknown" without a value.
std::string format_figure(std::optional<double> value, Unit unit);

}  // namespace compilescope
