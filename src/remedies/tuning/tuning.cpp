#include "remedies/tuning/tuning.h"

#include <fmt/format.h>

#include <utility>

#include "base/containers.h"

namespace compilescope::tunings {
namespace {

constexpr double kLeastPromise = 0.025;

}  // namespace

Remedy tuning(std::string_view id, Tuner tuner, Round round) {
  const auto offers = [tuner](const Clues& clues) {
    std::vector<Offer> promising;
    for (Change& change :
         clues.step == nullptr ? std::vector<Change>() : tuner(*clues.step, clues)) {
      if (change.promise >= kLeastPromise) {
        promising.push_back({.change = std::move(change)});
      }
    }
    return promising;
  };
  return {.id = id, .round = round, .offers = offers};
}

Change lines_at_top(const std::string& summary, const Python& code, double promise) {
  return {.summary = summary, .code = code.code, .imports = code.imports, .promise = promise};
}

std::vector<Change> inductor_setting(const StepFacts& step, const Clues& clues,
                                     std::string_view name, const std::string& summary,
                                     double promise) {
  const std::string setting = fmt::format("torch._inductor.config.{}", name);
  std::optional<Offer> offer = set(clues, {setting}, "True", summary);
  if (!offer || step.backend != "inductor" || has(step.named_options, name)) {
    return {};
  }
  offer->change->promise = promise;
  return {std::move(*offer->change)};
}

double host_share(const StepFacts& step) {
  return 1 - step.device_share.value_or(0);
}

}  // namespace compilescope::tunings
