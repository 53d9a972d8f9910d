#include "base/statistics.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace compilescope {

std::optional<double> quantile(std::vector<double> values, double fraction) {
  if (values.empty()) {
    return std::nullopt;
  }
  const double position = fraction * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(position);
  std::nth_element(values.begin(), below, values.end());
  const double above =
      below + 1 == values.end() ? *below : *std::min_element(below + 1, values.end());
  return std::lerp(*below, above, position - std::floor(position));
}

std::optional<double> median(std::vector<double> values) {
  return quantile(std::move(values), 0.5);
}

}  // namespace compilescope
