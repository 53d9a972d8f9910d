#include "fix/steps/race.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace compilescope {
namespace {

std::int64_t cache_hits(const TrialRun& run) {
  return run.report.cache ? run.report.cache->fx_graph.hits : 0;
}

}  // namespace

Race::Race(Lab& lab, StepTimer& timer, Contender before, Changes after)
    : lab_(&lab), timer_(&timer), before_(std::move(before)), after_{std::move(after)} {}

const Lap& Race::open(const std::string& purpose) {
  // The user's own patch may alter what is in no cache key, so it never gets the shared graphs.
  if (lab_->options().given) {
    learn_warmup();
  }
  if (add_lap(purpose, true) && !after_.warmup_seconds) {
    const Lap& lap = laps_.back();
    const TrialRun& was = lab_->referee().run(lap.before);
    const TrialRun& is = lab_->referee().run(lap.after);
    if (is.report.totals.compiles.value_or(0) == 0) {
      after_.warmup_seconds = is.observation.startup_seconds;
    } else if (before_.warmup_seconds && cache_hits(is) == cache_hits(was) && !lap.was_repeated) {
      // It loaded the graphs that the other side did, so the caches hide none of the difference.
      const double added = *is.observation.startup_seconds - *was.observation.startup_seconds;
      after_.warmup_seconds = std::max(0.0, *before_.warmup_seconds + added);
    }
  }
  return laps_.back();
}

bool Race::adopts(const std::string& purpose) {
  if (ratios_.empty()) {
    return false;
  }
  if (lab_->options().horizon) {
    learn_warmup();
  }
  const auto weigh = std::bind_front(&Race::merit, this);
  Decision decision = Decision::kTimeAgain;
  do {
    decision = decide_to_adopt(ratios_, weigh, timer_->takes_turns());
  } while (decision == Decision::kTimeAgain && add_lap(purpose));
  return decision == Decision::kKeep;
}

bool Race::confirms(const std::string& purpose) {
  const auto weigh = std::bind_front(&Race::merit, this);
  Decision decision = Decision::kTimeAgain;
  while (decision == Decision::kTimeAgain && add_lap(purpose)) {
    decision = decide_to_claim(ratios_, weigh, lab_->referee().repeat());
  }
  return decision == Decision::kKeep;
}

bool Race::is_proved() const {
  return ratios_.size() == laps_.size() &&
         is_proved_gain(ratios_, std::bind_front(&Race::merit, this));
}

double Race::merit(double ratio) const {
  const std::optional<int> horizon = lab_->options().horizon;
  const std::optional<StepComparison> times = horizon ? comparison() : std::nullopt;
  if (!horizon || !times) {
    return ratio;
  }
  const std::optional<double> added = times->added_warmup_seconds();
  if (!added) {
    return 0;
  }
  // A warm-up is timed once, so a shorter one counts only where fewer compiles explain it.
  const auto compiles = [&](const Variant& side) {
    return lab_->referee().run(side).report.totals.compiles.value_or(0);
  };
  const bool compiles_less = compiles(laps_.front().after) < compiles(laps_.front().before);
  const double warmup = *times->before.warmup_seconds;
  const double steps = *horizon * times->before.step->seconds;
  return (warmup + steps) /
         (warmup + (compiles_less ? *added : std::max(*added, 0.0)) + steps / ratio);
}

void Race::learn_warmup() {
  if (!after_.warmup_seconds) {
    const TrialRun& cold =
        lab_->referee().run({after_.changes}, "the changed job with empty caches, for its warm-up");
    after_.warmup_seconds = cold.failure.empty() ? cold.observation.startup_seconds : std::nullopt;
  }
}

Race Race::afresh(Contender before) const {
  Race race(*lab_, *timer_, std::move(before), {});
  race.after_ = after_;
  return race;
}

std::optional<StepComparison> Race::comparison() const {
  if (ratios_.empty()) {
    return std::nullopt;
  }
  return StepComparison{side_of(&Lap::before, before_), side_of(&Lap::after, after_),
                        speedup_of(ratios_)};
}

bool Race::add_lap(const std::string& purpose, bool samples_results) {
  const Lap& lap =
      laps_.emplace_back(timer_->time(before_.changes, after_.changes, purpose, samples_results));
  if (lap.ratio) {
    ratios_.push_back(*lap.ratio);
  }
  return lap.ratio.has_value();
}

StepSide Race::side_of(Variant Lap::* side, const Contender& contender) const {
  std::vector<Timing> steps;
  std::optional<std::int64_t> peak;
  for (const Lap& lap : laps_) {
    if (lap.ratio) {
      const TrialRun& run = lab_->referee().run(lap.*side);
      steps.push_back(*timer_->step_of(run));
      peak = std::max(peak, peak_bytes_of(run));
    }
  }
  return {pooled(steps), contender.warmup_seconds, peak};
}

std::optional<std::int64_t> peak_bytes_of(const TrialRun& run) {
  const std::optional<PeakMemory>& peak = run.observation.peak_memory;
  return peak ? std::optional(peak->device.value_or(peak->host)) : std::nullopt;
}

}  // namespace compilescope
