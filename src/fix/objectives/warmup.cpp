// `fix --for warmup`: fewer breaks and compiles, unless the times say otherwise.

#include <fmt/format.h>

#include <algorithm>

#include "base/containers.h"
#include "base/wording.h"
#include "experiment/measurement.h"
#include "fix/count_search.h"
#include "fix/objective.h"

namespace compilescope {
namespace {

// No real job is shorter than this, so a cure that stops paying sooner is a loss.
constexpr double kShortestJobSteps = 100;
constexpr double kNegligibleSeconds = 0.5;
// Compile time that grows by less than this factor or these seconds is not worth a second look.
constexpr double kLongerFactor = 1.25;
constexpr double kLongerSeconds = 3;

Judgement by_counts(const Report& reference, const Report& trial,
                    const std::vector<Change>& added) {
  const auto kept_if = [](bool gains) {
    return gains ? TrialVerdict::kKept : TrialVerdict::kNoGain;
  };
  if (makes_tradeoff(added, Tradeoff::kOutsideBlocks)) {
    // The number of compiles cannot show this gain: it is in how much each has to compile.
    const std::int64_t before = reference.totals.captured_ops.value_or(0);
    const std::int64_t after = trial.totals.captured_ops.value_or(0);
    return {kept_if(2 * after <= before),
            fmt::format("operators to compile {} → {}", before, after)};
  }
  return {kept_if(compare_counts(reference.totals, trial.totals) < 0),
          count_changes(reference.totals, trial.totals)};
}

std::optional<Judgement> loss_in_times(const Measurement& before, const Measurement& after) {
  const Speed step = compare_times(before.step, after.step, kFewestSteps);
  if (step == Speed::kFaster || !before.compiling || !after.compiling) {
    return std::nullopt;
  }
  const double saved = before.compiling->seconds - after.compiling->seconds;
  if (step == Speed::kSlower && (after.step->low - before.step->high) * kShortestJobSteps >
                                    std::max(saved, kNegligibleSeconds)) {
    return Judgement{TrialVerdict::kSlower,
                     time_change("the steady step", before.step, after.step)};
  }
  // Fewer compiles can each be so much larger that nothing is won.
  const bool compiles_more_code = after.totals.eager_frames < before.totals.eager_frames ||
                                  after.totals.limit_hits < before.totals.limit_hits;
  const double longest = before.compiling->high;
  if (compiles_more_code ||
      after.compiling->low < std::max(longest * kLongerFactor, longest + kLongerSeconds)) {
    return std::nullopt;
  }
  return Judgement{TrialVerdict::kSlower,
                   time_change("compiling", before.compiling, after.compiling) +
                       ", and the steady step is no faster"};
}

std::optional<Judgement> by_times(const Judgement& by_counts, const Measurement& before,
                                  const Measurement& after) {
  if (by_counts.is_kept()) {
    return loss_in_times(before, after);
  }
  const Payoff payoff = apparent_payoff(before, after);
  if (payoff.step == Speed::kFaster || payoff.step == Speed::kSlower) {
    return Judgement{payoff.step == Speed::kFaster ? TrialVerdict::kKept : TrialVerdict::kSlower,
                     time_change("the steady step", before.step, after.step)};
  }
  if (payoff.warmup == Speed::kFaster && payoff.step == Speed::kNoDifference) {
    return Judgement{TrialVerdict::kKept, time_change("the warm-up", before.warmup, after.warmup)};
  }
  return std::nullopt;
}

}  // namespace

const Objective& warmup_objective() {
  static const Objective objective{
      .name = "warmup",
      .rounds = {Round::kWholeGraphs, Round::kBoundaries, Round::kFewerVersions,
                 Round::kBroadSettings, Round::kBlocks, Round::kExclusion, Round::kLimit},
      .search = search_by_counts,
      .by_counts = by_counts,
      .by_times = by_times};
  return objective;
}

}  // namespace compilescope
