#include "fix/steps/step_timer.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <utility>

#include "base/statistics.h"
#include "experiment/measurement.h"
#include "experiment/results.h"
#include "experiment/step_survey.h"
#include "experiment/turns.h"
#include "model/speedup.h"

namespace compilescope {
namespace {

// A compiled optimizer compiles again in its second step, and CUDA graphs are recorded in theirs.
constexpr int kStepsToSettle = 3;
// A start costs seconds, so a run times enough steps to be worth it, unless these are very long.
constexpr double kTimedSeconds = 2;
constexpr double kUsualTimedSteps = 30;
constexpr double kMostTimedSteps = 400;
constexpr double kLongestTimedSeconds = 20;
constexpr double kFewestTimedSteps = 8;
// A turn's first step finds the processor's caches cold, so short steps come several to a turn.
constexpr double kTurnSeconds = 0.05;
constexpr double kMostStepsPerTurn = 16;
// The leader's clock runs on during the follower's start and turns.
constexpr double kPatienceInTurns = 2;

}  // namespace

std::optional<Pace> pace_of(const TrialRun& unchanged, std::optional<int> most_steps) {
  const std::vector<double>& seconds = unchanged.observation.step_seconds;
  const int length = unchanged.job.ending == JobEnding::kStopped ? most_steps.value_or(INT_MAX)
                                                                 : static_cast<int>(seconds.size());
  const std::vector<int> compiling = compiling_steps(unchanged.report);
  const int settled = (compiling.empty() ? 0 : compiling.back()) + kStepsToSettle;
  const int first = std::min(settled, std::max(length / 2, kStepsToSettle));
  if (seconds.empty() || length - first < kFewestSurveyedSteps) {
    return std::nullopt;
  }
  const double step = *median(seconds);
  const auto per_turn =
      static_cast<int>(std::clamp(std::ceil(kTurnSeconds / step), 1.0, kMostStepsPerTurn));
  const double enough =
      std::clamp(kLongestTimedSeconds / step, kFewestTimedSteps, kUsualTimedSteps);
  const auto wanted = static_cast<int>(std::clamp(kTimedSeconds / step, enough, kMostTimedSteps));
  const int steps = std::min(wanted, length - first);
  const int steps_per_turn = std::min(per_turn, steps / 3);
  return Pace{first, steps - steps % steps_per_turn, steps_per_turn};
}

const TrialRun& StepTimer::survey(const Changes& changes) {
  const Variant variant = warm(changes);
  TrialSpec spec = prepare(variant, "profiling the steady step", false);
  const int steps = std::max(pace_.steps, kFewestSurveyedSteps);
  spec.record.step_limit = pace_.first_step + steps;
  spec.record.extensions = survey_extensions(pace_.first_step, steps);
  const TrialRun& run = keep(variant, run_trial(spec));
  if (laps_ == 0) {
    takes_turns_ = run.observation.survey && can_take_turns(run, *run.observation.survey);
  }
  return run;
}

Lap StepTimer::time(const Changes& before, const Changes& after, const std::string& purpose,
                    bool samples_results) {
  Lap lap{warm(before), warm(after)};
  // A new change goes first, as it may fail. Later they alternate, lest the order favour one.
  const bool after_leads = ++laps_ % 2 == 0 || samples_results;
  const Variant& leader = after_leads ? lap.after : lap.before;
  const Variant& follower = after_leads ? lap.before : lap.after;
  const auto spec_of = [&](const Variant& variant) {
    return prepare(variant, variant == lap.after ? purpose : "the job as it was, to compare",
                   samples_results);
  };
  RunPair runs;
  if (takes_turns_) {
    TrialSpec spec = spec_of(leader);
    *spec.record.job.time_limit_seconds *= kPatienceInTurns;
    runs = run_in_turns(
        std::move(spec), [&] { return spec_of(follower); }, pace_.first_step, pace_.steps_per_turn);
    // Such as over a port that both want.
    if (runs.follower && !(runs.leader.failure.empty() && runs.follower->failure.empty())) {
      takes_turns_ = false;
      lap = time(before, after, purpose + ", one run at a time", samples_results);
      lap.was_repeated = true;
      return lap;
    }
  } else {
    runs.leader = run_trial(spec_of(leader));
  }
  const bool has_failed = !keep(leader, std::move(runs.leader)).failure.empty();
  if (has_failed && after_leads) {
    return {{}, lap.after};
  }
  keep(follower, runs.follower ? std::move(*runs.follower) : run_trial(spec_of(follower)));
  const TrialRun& was = lab_.referee().run(lap.before);
  const TrialRun& is = lab_.referee().run(lap.after);
  if (was.failure.empty() && is.failure.empty() &&
      count_steps_alike(was.observation.results, is.observation.results)) {
    lap.ratio = ratio_of_steps(timed_steps(was), timed_steps(is));
  }
  return lap;
}

std::optional<Timing> StepTimer::step_of(const TrialRun& run) const {
  return timing_of_steps(timed_steps(run));
}

Variant StepTimer::warm(const Changes& changes) const {
  const bool has_own = lab_.referee().find({changes}) != nullptr;
  return lab_.referee().fresh(
      {.changes = changes, .start = {.caches = has_own ? Caches::kAsLeft : Caches::kShared}});
}

TrialSpec StepTimer::prepare(const Variant& variant, const std::string& purpose,
                             bool samples_results) {
  const int sampled = samples_results ? lab_.steps() : 0;
  TrialSpec spec = lab_.prepare(variant, purpose, std::max(pace_.end(), sampled));
  spec.sampled_steps = sampled;
  return spec;
}

const TrialRun& StepTimer::keep(const Variant& variant, TrialRun run) {
  lab_.complete(variant, run);
  if (run.failure.empty() &&
      (quickest_run_seconds_ == 0 || run.job.seconds < quickest_run_seconds_)) {
    quickest_run_seconds_ = run.job.seconds;
  }
  lab_.referee().remember(variant, std::move(run));
  return lab_.referee().run(variant);
}

std::vector<double> StepTimer::timed_steps(const TrialRun& run) const {
  const std::vector<double>& all = run.observation.step_seconds;
  const auto count = static_cast<int>(all.size());
  return {all.begin() + std::min(pace_.first_step, count),
          all.begin() + std::min(pace_.end(), count)};
}

}  // namespace compilescope
