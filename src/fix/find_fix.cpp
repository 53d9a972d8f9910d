#include "fix/find_fix.h"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <utility>

#include "base/containers.h"
#include "base/error.h"
#include "base/wording.h"
#include "experiment/measurement.h"
#include "fix/leftovers.h"
#include "fix/referee.h"
#include "fix/schedule.h"
#include "fix/search.h"
#include "job/signals.h"
#include "model/recording.h"

namespace compilescope {
namespace {

constexpr double kFirstRunSeconds = 3600;
constexpr double kLeastPatienceSeconds = 120;

// Thrown through the search when the budget or the user ends it.
struct CutShort : std::exception {};

// Where the backend does nothing, a screen would be no quicker than the real thing.
bool has_backend_to_skip(const Report& report) {
  return backends_of(report) != std::vector<std::string>{"eager"};
}

void require_usable(const TrialRun& unchanged) {
  const std::string output = "Its output is in " + (unchanged.folder / "output.txt").string();
  if (unchanged.job.ending == JobEnding::kTimedOut) {
    throw Error("the unchanged job did not finish: " + unchanged.failure,
                "Give it fewer --steps, or more time with --time-limit. " + output);
  }
  const bool is_eager = unchanged.depth == Depth::kEager;
  const bool has_compiled = unchanged.report.totals.compiles.value_or(0) > 0;
  if (!unchanged.failure.empty() && (is_eager || !has_compiled)) {
    throw Error("the unchanged job fails: " + unchanged.failure,
                "torch.compile is not the cause, so fix the job first. " + output);
  }
  if (!is_eager && !has_compiled) {
    throw Error("the job compiled nothing, or not where compilescope could see it",
                "`compilescope run` on the same command says why. " + output);
  }
}

// Whether changes that give up nothing have cured all that `other` would.
bool is_superseded(const Changes& kept, const Report& left, const Change& other) {
  return !other.findings.empty() && std::ranges::all_of(other.findings, [&](const std::string& id) {
    return std::ranges::count(left.findings, id, &Finding::id) == 0 &&
           std::ranges::any_of(kept, [&](const Change& change) {
             return change.tradeoff == Tradeoff::kNone && has(change.findings, id);
           });
  });
}

class Fixer {
 public:
  explicit Fixer(const FixOptions& options)
      : options_(options),
        schedule_(options.budget_seconds),
        steps_(options.steps.value_or(options.recorded ? steps_to_cover(*options.recorded)
                                                       : kFirstRunSteps)),
        referee_(*options.objective, std::bind_front(&Fixer::run, this), options.repeat),
        search_(referee_, {.rounds = options.objective->rounds,
                           .propose = std::bind_front(&Fixer::allowed_changes, this),
                           .on_verdict = options.on_verdict,
                           .recorded = options.recorded ? &*options.recorded : nullptr,
                           .starts_with_costliest = options.budget_seconds.has_value(),
                           .tries_rivals = first_start_repeats() > 1}),
        report_{.command = options.command,
                .objective = std::string(options.objective->name),
                .is_given = options.given.has_value(),
                .folder = options.folder.string()} {}

  std::optional<FixReport> conduct() {
    if (!is_completed([&] { run_first(); }) && first_ == nullptr) {
      if (report_.ending == FixEnding::kInterrupted) {
        return std::nullopt;
      }
      throw Error("the budget ran out during the first run",
                  "Give a larger --budget, or fewer --steps.");
    }
    if (options_.given) {
      schedule_.plan(0, 2 * first_start_repeats() - 1);
      const Change given = options_.given->change_for(first_->observation.facts);
      is_completed([&] { search_.judge_given(given); });
    } else {
      is_completed([&] { screen(); });
      is_completed([&] { search_.finish(); });
    }
    describe();
    return report_;
  }

 private:
  template <typename Work>
  static bool is_completed(const Work& work) {
    try {
      work();
      return true;
    } catch (const CutShort&) {
      return false;
    }
  }

  int first_start_repeats() const { return options_.objective->restarts ? 1 : options_.repeat; }

  void stop_if_due(bool is_out_of_time) {
    if (SignalWatch::interruption() || is_out_of_time) {
      report_.ending =
          SignalWatch::interruption() ? FixEnding::kInterrupted : FixEnding::kOutOfTime;
      throw CutShort();
    }
  }

  TrialRun run(const Variant& variant, const std::string& purpose) {
    stop_if_due(variant.depth == Depth::kDynamo ? !schedule_.has_time_to_screen()
                                                : schedule_.is_spent());
    const Start& start = variant.start;
    // How many restarts the verdicts will need is not known.
    const bool is_planned = !options_.objective->restarts;
    options_.on_run({++report_.runs, purpose, variant.depth, steps_,
                     is_planned ? schedule_.seconds_to_go(variant.depth) : std::nullopt});
    const JobSpec job{.command = options_.command,
                      .time_limit_seconds = options_.time_limit_seconds.value_or(time_limit_),
                      .should_stop = [&](double elapsed) {
                        options_.on_waiting(elapsed);
                        return schedule_.is_spent();
                      }};
    TrialRun trial = run_trial(
        {.record = {.job = job,
                    .folder = options_.folder / "runs" / std::to_string(report_.runs),
                    .step_limit = steps_},
         .changes = start.edit ? combined(variant.changes, {*start.edit}) : variant.changes,
         .scripts = scripts_,
         .depth = variant.depth,
         .uses_eager_random = variant.uses_eager_random,
         .caches = caches_for(variant),
         .seed = start.seed,
         .doubles_batch = start.doubles_batch});
    stop_if_due(schedule_.is_spent());
    if (start != Start{}) {
      trial.caches.reset();
      return trial;
    }
    schedule_.note(variant.depth, trial.job.seconds);
    if (variant == Variant{} || variant == Variant{.depth = Depth::kEager}) {
      require_usable(trial);
    }
    if (variant == Variant{} && trial.failure.empty()) {
      time_limit_ = time_limit_after(trial.job.seconds, kLeastPatienceSeconds);
      schedule_.learn_backend_cost(trial.report);
    }
    return trial;
  }

  std::optional<TrialCaches> caches_for(const Variant& variant) const {
    if (variant.start.caches != Caches::kEmpty) {
      return referee_.find({variant.changes})->caches->for_next_start(variant.start.caches);
    }
    const bool is_restarted = options_.objective->restarts && variant == Variant{variant.changes};
    return is_restarted ? std::optional(TrialCaches()) : std::nullopt;
  }

  void run_first() {
    const std::optional<Report>& recorded = options_.recorded;
    // A restart needs the caches of a first start with the backend.
    if (recorded && !options_.objective->restarts && can_screen(*recorded) &&
        (!recorded->run.job || recorded->run.job->exit_status == 0)) {
      schedule_.learn_backend_cost(*recorded);
      const TrialRun& screened = referee_.run({.depth = Depth::kDynamo});
      if (screened.failure.empty() && screened.report.totals.compiles > 0) {
        adopt_first(screened);
        return;
      }
    }
    TrialRun first = run({}, "the unchanged job");
    if (const int steps = steps_to_cover(first.report);
        !options_.steps && steps > steps_ && first.job.ending == JobEnding::kStopped) {
      const int before = std::exchange(steps_, steps);
      if (!is_completed([&] { first = run({}, "the unchanged job, past its last compile"); })) {
        steps_ = before;
      }
    }
    referee_.remember({}, std::move(first));
    adopt_first(referee_.run({}));
    if (!first_->failure.empty()) {
      referee_.run({.depth = Depth::kEager},
                   "the job in eager mode, to see if compiling breaks it");
    }
  }

  void adopt_first(const TrialRun& first) {
    first_ = &first;
    scripts_ = first.observation.scripts;
  }

  bool can_screen(const Report& report) const {
    return options_.objective->can_screen && !options_.given && has_backend_to_skip(report);
  }

  Changes allowed_changes(Round round, Symptoms symptoms) {
    const Variant variant{symptoms.cures};
    if (const TrialRun* proof = referee_.find(variant);
        options_.objective->examine != nullptr && proof != nullptr &&
        &proof->report == &symptoms.report && proof->failure.empty()) {
      options_.objective->examine(referee_, variant, round, symptoms);
    }
    Changes allowed;
    for (Change& change : propose(round, symptoms)) {
      if (options_.is_unsafe || change.assumption.empty()) {
        allowed.push_back(std::move(change));
      } else {
        report_.withheld = combined(report_.withheld, {change});
      }
    }
    return allowed;
  }

  // A later round's change is tried only if an earlier one leaves its findings.
  Changes first_choices() {
    Changes choices;
    std::vector<std::string> answered;
    const auto is_answered = [&](const std::string& id) { return has(answered, id); };
    for (const Round round : options_.objective->rounds) {
      Changes changes = allowed_changes(round, first_->symptoms({}));
      std::erase_if(changes, [&](const Change& change) {
        return is_rival(change) || change.tradeoff == Tradeoff::kSavedWork ||
               (!change.findings.empty() && std::ranges::all_of(change.findings, is_answered));
      });
      for (const Change& change : changes) {
        answered.insert(answered.end(), change.findings.begin(), change.findings.end());
      }
      choices = combined(choices, changes);
    }
    return choices;
  }

  void screen() {
    const Changes candidates = first_choices();
    if (candidates.empty()) {
      return;
    }
    const bool screens = first_->failure.empty() && can_screen(first_->report);
    const bool has_baseline = first_->depth == Depth::kBackend;
    const int trials = static_cast<int>(candidates.size()) + (candidates.size() > 1 ? 1 : 0);
    const int timings = 2 * (first_start_repeats() - 1);
    schedule_.plan(screens ? trials + (has_baseline ? 1 : 0) : 0,
                   timings + (screens ? (has_baseline ? 1 : 2) : trials));
    options_.on_plan(fmt::format(
        "plan: {} {}{}", screens ? "screen" : "try", list_in_words(ids_of(candidates), 6),
        screens ? " with Dynamo alone, then prove what helps with the job's backend" : ""));
    if (screens && referee_.run({.depth = Depth::kDynamo}).failure.empty()) {
      search_.screen();
    }
  }

  void describe() {
    const Variant best = search_.best();
    const Variant unchanged{.depth =
                                referee_.find({}) != nullptr ? Depth::kBackend : Depth::kDynamo};
    const TrialRun& before = *referee_.find(unchanged);
    const TrialRun& after = best.changes.empty() ? before : *referee_.find(best);
    const auto measured = [](const TrialRun& run) {
      return run.depth == Depth::kBackend ? measure({&run.report}) : counts_of(run.report);
    };
    report_.torch_version = before.report.torch_version;
    report_.failure = before.failure;
    report_.is_stopped_early = after.job.ending == JobEnding::kStopped;
    report_.before = measured(before);
    report_.after = measured(after);
    report_.trials = search_.trials();
    report_.leftovers = leftovers_of(after.report);
    if (options_.objective->describe != nullptr && best.depth == Depth::kBackend &&
        before.depth == Depth::kBackend && before.failure.empty()) {
      is_completed([&] { options_.objective->describe(referee_, best, report_); });
    }
    if (best.changes.empty()) {
      return;
    }
    report_.changes = best.changes;
    std::erase_if(report_.withheld, [&](const Change& change) {
      return is_superseded(best.changes, after.report, change);
    });
    report_.results = search_.results();
    const bool is_proved = best.depth == Depth::kBackend;
    if (is_proved && before.failure.empty()) {
      is_completed([&] { referee_.time({}, best, first_start_repeats()); });
      std::tie(report_.before, report_.after) = referee_.time({}, best, 1);
      report_.payoff = payoff_of(report_.before, report_.after);
      report_.apparent_payoff = apparent_payoff(report_.before, report_.after);
    }
    if (makes_tradeoff(best.changes, Tradeoff::kOutsideBlocks) ||
        makes_tradeoff(best.changes, Tradeoff::kOneFunction)) {
      report_.now_eager = lost_lines(before, after);
    }
    hand_over(after, is_proved);
  }

  void hand_over(const TrialRun& best, bool is_proved) {
    PatchRecord& record = report_.patch.emplace(best.patch.write(options_.folder / "fix.patch"));
    if (record.has_unplaced_lines) {
      record.proof_detail = "no file of yours runs before torch.compile";
      if (!record.environment.empty() && !is_completed([&] { try_variables(best, record); })) {
        record.environment.clear();
      }
    } else if (is_proved) {
      record.proof = Proof::kPassed;
      record.proof_detail = fmt::format("the trial ran {}, with the job's own backend",
                                        best.saw_patched_files ? "the patched files" : "its lines");
    } else {
      record.proof_detail = "the search was cut short after a trial with Dynamo alone";
    }
    if (!options_.applies_patch) {
      return;
    }
    if (record.proof != Proof::kPassed || report_.results.agreement != Agreement::kSame) {
      report_.notes.emplace_back("--apply takes only a proved patch with verified results.");
      return;
    }
    try {
      best.patch.apply();
      record.is_applied = true;
    } catch (const Error& error) {  // It must not cost the user the report.
      report_.notes.push_back(fmt::format("Not applied: {}. {}", error.what(), error.next_step()));
    }
  }

  // The variables are offered only once they have done what the lines did.
  void try_variables(const TrialRun& best, PatchRecord& record) {
    Variant variant{report_.changes, best.depth};
    for (Change& change : variant.changes) {
      change.code.clear();
    }
    const TrialRun& run = referee_.run(variant, "the same fixes, as environment variables");
    if (!run.failure.empty() || compare_counts(best.report.totals, run.report.totals) != 0) {
      record.environment.clear();
    }
  }

  const FixOptions& options_;
  const SignalWatch signals_;
  Schedule schedule_;
  int steps_;
  double time_limit_ = kFirstRunSeconds;
  Referee referee_;
  Search search_;
  const TrialRun* first_ = nullptr;
  std::vector<Script> scripts_;
  FixReport report_;
};

}  // namespace

int steps_to_cover(const Report& report) {
  const std::vector<int> steps = compiling_steps(report);
  const bool goes_on = report.run.job && report.run.job->stopped_at_step_limit;
  const int wanted = (steps.empty() ? 0 : steps.back()) + 1 + kStepsAfterLastCompile;
  return std::max(kFirstRunSteps, goes_on ? wanted : std::min(wanted, counts_of(report).steps + 1));
}

std::optional<FixReport> find_fix(const FixOptions& options) {
  return Fixer(options).conduct();
}

}  // namespace compilescope
