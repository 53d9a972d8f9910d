#include "fix/lab.h"

#include <fmt/format.h>

#include <functional>
#include <utility>

#include "base/containers.h"
#include "base/error.h"
#include "experiment/step_survey.h"
#include "model/recording.h"

namespace compilescope {
namespace {

constexpr double kFirstRunSeconds = 3600;
constexpr double kLeastPatienceSeconds = 120;

bool has_eager_models(const TrialRun& run) {
  return run.failure.empty() && run.observation.survey &&
         !run.observation.survey->eager_models.empty();
}

// Calls are not taken for steps while an optimizer may yet step, which a whole run can rule out.
bool has_awaited_optimizer(const TrialRun& run) {
  return run.failure.empty() && run.observation.step_seconds.empty() && run.report.steps &&
         run.report.steps->source == StepSource::kCalls;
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
  if (!is_eager && !has_compiled && !has_eager_models(unchanged)) {
    throw Error("the job compiled nothing, or not where compilescope could see it",
                "`compilescope run` on the same command says why. " + output);
  }
}

}  // namespace

Lab::Lab(const FixOptions& options, FixReport& report)
    : options_(options),
      report_(report),
      schedule_(options.budget_seconds),
      steps_(options.steps.value_or(options.recorded ? steps_to_cover(*options.recorded)
                                                     : kFirstRunSteps)),
      time_limit_(kFirstRunSeconds),
      referee_(*options.objective, std::bind_front(&Lab::run, this), options.repeat) {}

void Lab::run_first() {
  const std::optional<Report>& recorded = options_.recorded;
  const auto adopt = [&](const TrialRun& first) {
    first_ = &first;
    scripts_ = first_compile_ ? scripts_ : first.observation.scripts;
  };
  // Later starts need the caches of a first start with the backend.
  if (recorded && !options_.objective->times_later_starts && can_screen(*recorded) &&
      (!recorded->run.job || recorded->run.job->exit_status == 0)) {
    schedule_.learn_backend_cost(*recorded);
    const TrialRun& screened = referee_.run({.depth = Depth::kDynamo});
    if (screened.failure.empty() && screened.report.totals.compiles > 0) {
      adopt(screened);
      return;
    }
  }
  referee_.remember({}, run_unchanged());
  adopt(referee_.run({}));
  if (!first_->failure.empty()) {
    referee_.run({.depth = Depth::kEager}, "the job in eager mode, to see if compiling breaks it");
  }
}

TrialRun Lab::run_unchanged() {
  TrialRun first = run({}, "the unchanged job");
  if (has_eager_models(first)) {
    const Changes found = propose(Round::kFirstCompile, first.symptoms({}));
    if (found.empty()) {
      throw Error(fmt::format("the job does not use torch.compile, and no line of yours that runs "
                              "only once has its {} in a variable",
                              first.observation.survey->eager_models.front().name),
                  "Call model.compile() before the first step, and run this again.");
    }
    first_compile_ = found.front();
    scripts_ = first.observation.scripts;
    first = run({}, "the unchanged job, which does not use torch.compile");
  }
  if (options_.objective->times_steps && has_awaited_optimizer(first)) {
    has_idle_optimizer_ = true;
    first = run({}, "the unchanged job, whose optimizer never steps");
  }
  if (const int steps = steps_to_cover(first.report);
      !options_.steps && steps > steps_ && first.job.ending == JobEnding::kStopped) {
    const int before = std::exchange(steps_, steps);
    if (!is_completed([&] { first = run({}, "the unchanged job, past its last compile"); })) {
      steps_ = before;
    }
  }
  return first;
}

// Where the backend does nothing, a screen would be no quicker than the real thing.
bool Lab::can_screen(const Report& report) const {
  return !options_.given && backends_of(report) != std::vector<std::string>{"eager"};
}

Changes Lab::allowed_changes(Round round, const Symptoms& symptoms) {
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

TrialSpec Lab::prepare(const Variant& variant, const std::string& purpose, int steps) {
  stop_if_due(variant.depth == Depth::kDynamo ? !schedule_.has_time_to_screen()
                                              : schedule_.is_spent());
  // How many later starts the verdicts will need is not known.
  const bool is_planned = !options_.objective->times_later_starts;
  options_.on_run({++report_.runs, purpose, variant.depth, steps,
                   is_planned ? schedule_.seconds_to_go(variant.depth) : std::nullopt});
  const Start& start = variant.start;
  TrialSpec spec{
      .record = {.job = {.command = options_.command,
                         .time_limit_seconds = options_.time_limit_seconds.value_or(time_limit_),
                         .should_stop =
                             [this](double elapsed) {
                               options_.on_waiting(elapsed);
                               return schedule_.is_spent();
                             }},
                 .folder = options_.folder / "runs" / std::to_string(report_.runs),
                 .step_limit = steps,
                 .has_idle_optimizer = has_idle_optimizer_},
      .changes = start.edit ? combined(variant.changes, {*start.edit}) : variant.changes,
      .scripts = scripts_,
      .depth = variant.depth,
      .uses_eager_random = variant.uses_eager_random,
      .caches = caches_for(variant),
      .seed = start.seed,
      .doubles_batch = start.doubles_batch};
  if (needs_stand_in(variant)) {
    spec.changes.push_back(*first_compile_);
    spec.depth = variant.depth == Depth::kBackend ? Depth::kEager : variant.depth;
  } else if (report_.runs == 1 && options_.objective->times_steps) {
    spec.record.extensions.push_back(eager_models_extension());
  }
  return spec;
}

void Lab::complete(const Variant& variant, TrialRun& trial) {
  stop_if_due(schedule_.is_spent());
  if (needs_stand_in(variant) && trial.failure.empty()) {
    trial.patch = Patch(variant.changes, scripts_);
  }
  if (variant.start != Start{}) {
    trial.caches.reset();
    return;
  }
  schedule_.note(variant.depth, trial.job.seconds);
  if (variant == Variant{} || variant == Variant{.depth = Depth::kEager}) {
    require_usable(trial);
  }
  // What an eager run takes says nothing of a compile.
  if (variant == Variant{} && trial.failure.empty() && trial.report.totals.compiles > 0) {
    time_limit_ = time_limit_after(trial.job.seconds, kLeastPatienceSeconds);
    schedule_.learn_backend_cost(trial.report);
  }
}

TrialRun Lab::run(const Variant& variant, const std::string& purpose) {
  TrialRun trial = run_trial(prepare(variant, purpose, steps_));
  complete(variant, trial);
  return trial;
}

void Lab::stop_if_due(bool is_out_of_time) {
  if (SignalWatch::interruption() || is_out_of_time) {
    report_.ending = SignalWatch::interruption() ? FixEnding::kInterrupted : FixEnding::kOutOfTime;
    throw CutShort();
  }
}

std::optional<TrialCaches> Lab::caches_for(const Variant& variant) const {
  if (const Caches what = variant.start.caches; what != Caches::kEmpty) {
    const Variant filler{what == Caches::kShared ? Changes() : variant.changes};
    return referee_.find(filler)->caches->for_next_start(what);
  }
  const bool is_restarted =
      options_.objective->times_later_starts && variant == Variant{variant.changes};
  return is_restarted ? std::optional(TrialCaches()) : std::nullopt;
}

// Steps and outputs are seen at compiled calls. So a job without any gets them in every run, and
// they do nothing unless they are what is tried. The user's own patch has to bring its own.
bool Lab::needs_stand_in(const Variant& variant) const {
  return first_compile_ && !has(variant.changes, *first_compile_) &&
         (!options_.given || variant.changes.empty());
}

}  // namespace compilescope
