// `fix --for step`: a faster steady step, or with a horizon less time in all. The profile says what
// to try, each change races against those adopted before it, and fresh runs confirm the lot.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/containers.h"
#include "base/error.h"
#include "base/wording.h"
#include "experiment/measurement.h"
#include "fix/objective.h"
#include "fix/search.h"
#include "fix/steps/candidates.h"
#include "fix/steps/race.h"
#include "fix/steps/step_report.h"

namespace compilescope {
namespace {

// After such a gain, the other parts of the step weigh so much more that it is profiled again.
constexpr double kGainToSurveyAgain = 1.15;
constexpr double kClearLoss = 0.9;
// The fewest that confirm, and one for their spread.
constexpr int kLapsToHoldBack = 4;

Judgement judgement_of(const Race& race, bool is_adopted) {
  const std::optional<StepComparison> times = race.comparison();
  if (!times) {
    return {TrialVerdict::kNoGain, "its steps are too few, or not those of the unchanged job"};
  }
  const double ratio = times->speedup.ratio;
  std::string reason = fmt::format("the step looks {:.2f}× as fast", ratio);
  if (race.merit(ratio) != ratio) {
    reason += fmt::format(", and the whole job {:.2f}×", race.merit(ratio));
  }
  const TrialVerdict refusal = ratio < kClearLoss ? TrialVerdict::kSlower : TrialVerdict::kNoGain;
  return {is_adopted ? TrialVerdict::kKept : refusal, std::move(reason)};
}

class StepSearch {
 public:
  StepSearch(Lab& lab, FixReport& report, Pace pace)
      : lab_(lab),
        report_(report),
        timer_(lab, pace),
        unchanged_{.warmup_seconds = lab.first()->observation.startup_seconds} {}

  Variant conduct() {
    is_completed([&] { explore(); });
    lab_.schedule().hold_back(0);
    if (best_) {
      confirm();
    }
    report_.step->took_turns = timer_.takes_turns();
    return best_ ? best_->laps().front().after : Variant();
  }

 private:
  Contender incumbent() const { return best_ ? best_->after() : unchanged_; }

  void explore() {
    survey();
    describe_unchanged_step(report_, lab_, timer_, *survey_);
    if (const auto& given = lab_.options().given) {
      attempt({given->change_for(lab_.first()->observation.facts)});
      return;
    }
    const bool is_eager_better = !lab_.first_compile() && compare_with_eager();
    Changes whole = whole_graph_changes(lab_, report_.trials);
    if (lab_.first_compile()) {
      compile_first_time(whole);
    } else if (!whole.empty()) {
      attempt(whole);
    }
    while (try_next_tuning()) {
    }
    if (is_eager_better) {
      attempt(without_compiling(lab_, *survey_, incumbent().changes));
    }
  }

  void survey() {
    const TrialRun& run = timer_.survey(incumbent().changes);
    if (survey_ == nullptr || run.observation.survey) {
      survey_ = &run;
    }
    gain_since_survey_ = 1;
  }

  // Whether eager mode deserves a race against what the search ends with.
  bool compare_with_eager() {
    const Changes eager = without_compiling(lab_, *survey_, {});
    if (eager.empty()) {
      return false;
    }
    const std::string purpose = "the job in eager mode";
    Race race(lab_, timer_, unchanged_, eager);
    race.open(purpose);
    const bool looks_better = race.adopts(purpose);
    report_.step->compiling = reversed(race.comparison());
    if (looks_better) {
      Race fresh = race.afresh(unchanged_);
      fresh.confirms(purpose);
      report_.step->compiling = reversed(fresh.comparison());
    }
    return looks_better;
  }

  void compile_first_time(const Changes& whole) {
    const Change& compile = *lab_.first_compile();
    // What mends breaks may cost more than it saves, or fail with the backend.
    for (const Changes& changes : {combined({compile}, whole), Changes{compile}}) {
      const Race race = attempt(changes);
      report_.step->compiling = race.comparison();
      if (best_ || whole.empty()) {
        return;
      }
    }
  }

  bool try_next_tuning() {
    if (gain_since_survey_ >= kGainToSurveyAgain) {
      survey();
    }
    const Changes kept = incumbent().changes;
    for (const Change& change : tunings_for(lab_, *survey_, kept)) {
      if (!has(tried_, change.id)) {
        tried_.push_back(change.id);
        attempt(is_rival(change) ? with_rival(kept, change) : combined(kept, {change}));
        return true;
      }
    }
    return false;
  }

  Race attempt(const Changes& changes) {
    const Contender before = incumbent();
    const Changes added = without(changes, before.changes);
    const Changes dropped = without(before.changes, changes);
    const std::string names = list_in_words(ids_of(added));
    Race race(lab_, timer_, before, changes);
    const Lap lap = race.open("trying " + names);
    TrialRecord record = lab_.referee().review(
        lap.before, lap.after, [&] { return judgement_of(race, race.adopts("timing " + names)); });
    record.added = ids_of(added);
    describe_times(record.measurement, race.comparison(), &StepComparison::after);
    if (record.verdict == TrialVerdict::kKept) {
      overrule(dropped, "; then " + names + " did better");
      adopt(race, added, record.results);
    }
    lab_.options().on_verdict(report_.trials.emplace_back(std::move(record)));
    return race;
  }

  void adopt(const Race& race, const Changes& added, const ResultCheck& results) {
    best_ = race;
    report_.results = results;
    // Other graphs and settings bring other tunings into play, whatever they gain themselves.
    const bool needs_survey = std::ranges::any_of(
        added, [](const Change& change) { return change.needs_compile && !change.code.empty(); });
    gain_since_survey_ *= needs_survey || lab_.first_compile() ? kGainToSurveyAgain
                                                               : race.comparison()->speedup.ratio;
    const double cold_run = race.after().warmup_seconds ? 0 : lab_.first()->job.seconds;
    lab_.schedule().hold_back(kLapsToHoldBack * timer_.lap_seconds() + cold_run);
  }

  // The search has looked at many changes, so the best-looking ones were also lucky.
  void confirm() {
    Race race = best_->afresh(unchanged_);
    bool is_confirmed = false;
    if (!is_completed([&] { is_confirmed = race.confirms("confirming the gain"); })) {
      is_confirmed = race.is_proved();
    }
    std::string doubt = ", which fresh runs did not confirm";
    if (is_confirmed) {
      is_completed([&] { race.learn_warmup(); });
      const TrialRun* cold = lab_.referee().find({race.after().changes});
      if (cold != nullptr && !cold->failure.empty() && cold->job.ending != JobEnding::kTimedOut) {
        is_confirmed = false;
        doubt = ", but with empty caches " + cold->failure;
      }
    }
    describe_gain(report_, lab_, *best_, race.comparison(), is_confirmed);
    if (!is_confirmed) {
      overrule(best_->after().changes, doubt);
      best_.reset();
    }
  }

  void overrule(const Changes& changes, const std::string& reason) {
    const std::vector<std::string> ids = ids_of(changes);
    for (TrialRecord& trial : report_.trials) {
      if (trial.verdict == TrialVerdict::kKept &&
          std::ranges::find_first_of(trial.added, ids) != trial.added.end()) {
        trial.verdict = TrialVerdict::kNoGain;
        trial.reason += reason;
      }
    }
  }

  Lab& lab_;
  FixReport& report_;
  StepTimer timer_;
  Contender unchanged_;
  std::optional<Race> best_;  // The last one that a change won.
  const TrialRun* survey_ = nullptr;
  double gain_since_survey_ = 1;
  std::vector<std::string> tried_;
};

Variant search_by_times(Lab& lab, FixReport& report) {
  const TrialRun& first = *lab.first();
  if (!first.failure.empty()) {
    throw Error("the job fails when it is compiled: " + first.failure,
                "Run `compilescope fix` without --for step first.");
  }
  report.before = report.after = measure({&first.report});
  report.step = {.horizon = lab.options().horizon, .was_compiled = !lab.first_compile()};
  const std::optional<Pace> pace = pace_of(first, lab.options().steps);
  report.step->is_too_short = !pace;
  return pace ? StepSearch(lab, report, *pace).conduct() : Variant();
}

}  // namespace

const Objective& step_objective() {
  // The rounds are those that may make graphs whole. The tunings follow them.
  static const Objective objective{.name = "step",
                                   .rounds = {Round::kWholeGraphs, Round::kBoundaries,
                                              Round::kFewerVersions, Round::kBroadSettings},
                                   .search = search_by_times,
                                   .times_later_starts = true,
                                   .times_steps = true,
                                   .by_counts = warmup_objective().by_counts};
  return objective;
}

}  // namespace compilescope
