#include "fix/steps/decision.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/containers.h"
#include "model/speedup.h"

namespace compilescope {
namespace {

// A smaller gain is not worth a patch.
constexpr double kLeastGain = 1.03;
constexpr double kHopeless = 1.015;
constexpr double kBeyondDoubt = 1.2;
constexpr int kMostPairsToAdopt = 3;
// Each look at the interval is another chance of a false claim, so there are few, and each
// asks for a wider margin than the 95% that is reported.
constexpr std::array kLooks{3, 6, 10};
constexpr double kMarginForLooks = 1.35;

}  // namespace

Decision decide_to_adopt(const std::vector<double>& ratios, Merit merit, bool took_turns) {
  const double gain = merit(speedup_of(ratios).ratio);
  if (gain < kHopeless) {
    return Decision::kDrop;
  }
  if (std::ssize(ratios) >= kMostPairsToAdopt) {
    return gain >= kLeastGain ? Decision::kKeep : Decision::kDrop;
  }
  const bool is_clear = ratios.size() == 1 ? took_turns && gain >= kBeyondDoubt
                                           : merit(std::ranges::min(ratios)) >= kLeastGain;
  return is_clear ? Decision::kKeep : Decision::kTimeAgain;
}

Decision decide_to_claim(const std::vector<double>& ratios, Merit merit, int fewest_pairs) {
  const auto pairs = static_cast<int>(ratios.size());
  const int first_look = std::max(fewest_pairs, kLooks.front());
  if (pairs < first_look || (pairs > first_look && !has(kLooks, pairs))) {
    return Decision::kTimeAgain;
  }
  if (is_proved_gain(ratios, merit)) {
    return Decision::kKeep;
  }
  const bool has_hope = pairs < kLooks.back() && merit(speedup_of(ratios).ratio) >= kLeastGain;
  return has_hope ? Decision::kTimeAgain : Decision::kDrop;
}

bool is_proved_gain(const std::vector<double>& ratios, Merit merit) {
  if (ratios.size() < 2) {
    return false;
  }
  const Speedup speedup = speedup_of(ratios);
  const double margin = std::pow(speedup.ratio / speedup.interval->low, kMarginForLooks);
  return merit(speedup.ratio / margin) > 1 && merit(speedup.ratio) >= kLeastGain;
}

}  // namespace compilescope
