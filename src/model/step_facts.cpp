#include "model/step_facts.h"

#include <numeric>

#include "base/containers.h"

namespace compilescope {

bool OptimizerFacts::has_on(const std::string& setting) const {
  const auto found = settings.find(setting);
  return found != settings.end() && found->second == true;
}

double StepFacts::seconds() const {
  return std::accumulate(parts.begin(), parts.end(), 0.0,
                         [](double sum, const StepShare& share) { return sum + share.seconds; });
}

double StepFacts::share_of(std::initializer_list<std::string_view> names) const {
  double sum = 0;
  for (const StepShare& share : parts) {
    sum += has(names, share.part) ? share.seconds : 0;
  }
  return sum > 0 ? sum / seconds() : 0;
}

}  // namespace compilescope
