#include "fix/steps/step_report.h"

#include <utility>

#include "experiment/measurement.h"
#include "remedies/shapes.h"

namespace compilescope {
namespace {

std::optional<Timing> timed_once(std::optional<double> seconds) {
  return seconds ? std::optional(lone_sample(*seconds)) : std::nullopt;
}

std::optional<double> seconds_per_compile(const Report& report) {
  const Totals& totals = report.totals;
  if (!totals.compile_seconds || totals.compiles.value_or(0) == 0) {
    return std::nullopt;
  }
  return *totals.compile_seconds / static_cast<double>(*totals.compiles);
}

}  // namespace

void describe_unchanged_step(FixReport& report, Lab& lab, const StepTimer& timer,
                             const TrialRun& survey) {
  const TrialRun& first = *lab.first();
  StepOutcome& step = *report.step;
  step.unchanged = {timer.step_of(first), first.observation.startup_seconds, peak_bytes_of(survey)};
  step.is_on_gpu = first.observation.peak_memory && first.observation.peak_memory->device;
  step.padding = plan_padding(
      survey.observation.facts,
      {seconds_per_compile(first.report), step.unchanged.step_seconds(), step.horizon});
  if (const std::optional<StepFacts>& facts = survey.observation.survey) {
    step.shares = facts->parts;
    for (StepShare& share : step.shares) {
      share.label = share.part == "eager" && !step.was_compiled ? "the model" : share.label;
    }
    step.device_share = facts->device_share;
  } else {
    report.notes.push_back(
        "The step could not be profiled, so little was tried. The run's output is in " +
        (survey.folder / "output.txt").string());
  }
}

void describe_gain(FixReport& report, Lab& lab, const Race& best,
                   const std::optional<StepComparison>& times, bool is_confirmed) {
  report.step->gain = times;
  if (!times || !is_confirmed) {
    return;
  }
  report.after = counts_of(lab.referee().run(best.laps().front().after).report);
  describe_times(report.before, times, &StepComparison::before);
  describe_times(report.after, times, &StepComparison::after);
  const Speedup& speedup = times->speedup;
  report.payoff = {.step = speedup.is_gain()   ? Speed::kFaster
                           : speedup.is_loss() ? Speed::kSlower
                                               : Speed::kNoDifference,
                   .break_even_steps = times->break_even_step()};
}

void describe_times(Measurement& measurement, const std::optional<StepComparison>& times,
                    StepSide StepComparison::* side) {
  const StepSide timed = times ? (*times).*side : StepSide();
  measurement.timed_runs = times ? times->speedup.pairs : 0;
  measurement.warmup = timed_once(timed.warmup_seconds);
  measurement.step = timed.step;
}

std::optional<StepComparison> reversed(std::optional<StepComparison> times) {
  if (times) {
    std::swap(times->before, times->after);
    Speedup& speedup = times->speedup;
    speedup.ratio = 1 / speedup.ratio;
    if (speedup.interval) {
      speedup.interval = {1 / speedup.interval->high, 1 / speedup.interval->low};
    }
  }
  return times;
}

}  // namespace compilescope
