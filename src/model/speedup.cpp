#include "model/speedup.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

#include "model/speed.h"

namespace compilescope {
namespace {

// The 97.5% quantile of Student's t. Past the table its last value errs on the wide side.
double student_quantile(std::size_t degrees_of_freedom) {
  constexpr std::array kQuantiles{12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306,
                                  2.262,  2.228, 2.201, 2.179, 2.160, 2.145, 2.131, 2.120};
  return kQuantiles.at(std::min(degrees_of_freedom, kQuantiles.size()) - 1);
}

}  // namespace

std::optional<double> ratio_of_steps(std::span<const double> before,
                                     std::span<const double> after) {
  struct StepPair {
    double ratio;
    double weight;  // The geometric mean, which favours neither side where one was held up.
  };
  std::vector<StepPair> pairs;
  double all = 0;
  for (std::size_t i = 0; i < std::min(before.size(), after.size()); ++i) {
    if (const double weight = std::sqrt(before[i] * after[i]); weight > 0) {
      pairs.push_back({before[i] / after[i], weight});
      all += weight;
    }
  }
  if (std::ssize(pairs) < kFewestSteps) {
    return std::nullopt;
  }
  std::ranges::sort(pairs, {}, &StepPair::ratio);
  double below = 0;
  const auto passes_middle = [&](const StepPair& pair) {
    below += pair.weight;
    return below >= all / 2;
  };
  return std::ranges::find_if(pairs, passes_middle)->ratio;
}

Speedup speedup_of(const std::vector<double>& ratios) {
  const auto count = static_cast<double>(ratios.size());
  double mean = 0;
  for (const double ratio : ratios) {
    mean += std::log(ratio) / count;
  }
  Speedup speedup{.ratio = std::exp(mean), .pairs = static_cast<int>(ratios.size())};
  if (ratios.size() > 1) {
    double variance = 0;
    for (const double ratio : ratios) {
      variance += std::pow(std::log(ratio) - mean, 2) / (count - 1);
    }
    const double margin = student_quantile(ratios.size() - 1) * std::sqrt(variance / count);
    speedup.interval = {std::exp(mean - margin), std::exp(mean + margin)};
  }
  return speedup;
}

}  // namespace compilescope
