#pragma once

#include <optional>
#include <vector>

namespace compilescope {

// Interpolates between neighbours, as numpy does by default. Empty without values.
std::optional<double> quantile(std::vector<double> values, double fraction);
std::optional<double> median(std::vector<double> values);

// Adds to a total that stays unknown until something known is added.
template <typename Number>
void add_known(std::optional<Number>& total, const std::optional<Number>& part) {
  if (part) {
    total = total.value_or(0) + *part;
  }
}

}  // namespace compilescope
