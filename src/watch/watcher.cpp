#include "watch/watcher.h"

#include <algorithm>
#include <utility>

#include "base/clocks.h"
#include "rules/naming.h"
#include "watch/compile_events.h"

namespace compilescope {
namespace {

// A diagnosis takes all compiles so far. This keeps it to a share of one core, however many.
constexpr double kRestPerDiagnosis = 4;
// Steps can only show that the job has become steady, and some jobs never do.
constexpr double kRestPerStepDiagnosis = 100;
constexpr double kLeastRestForSteps = 0.5;
constexpr double kSecondsBetweenEndChecks = 0.3;

}  // namespace

Watcher::Watcher(std::filesystem::path path, const WatchOptions& options)
    : run_(std::move(path)), announcer_(options), sources_(options.diagnosis.source_roots, "") {}

Watcher::Look Watcher::look() {
  read();
  const double now = monotonic_seconds();
  if (now >= next_end_check_ || news_ == LogNews::kCompiles) {
    next_end_check_ = now + kSecondsBetweenEndChecks;
    if (end_.has_come(run_, now)) {
      read();
      return diagnose_now(JobState::kEnded);
    }
  }
  const bool is_due = has_more_to_tell() ? now >= next_diagnosis_
                                         : news_ == LogNews::kSteps && !totals().is_steady &&
                                               now >= next_step_diagnosis_;
  Look found = is_due ? diagnose_now(JobState::kRunning) : Look();
  if (auto steady = announcer_.announce_quiet(run_.activity().has_value(), now)) {
    found.events.push_back(std::move(*steady));
  }
  return found;
}

Watcher::Look Watcher::last_look() {
  read();
  const bool has_ended = end_.has_come(run_, monotonic_seconds());
  read();
  return diagnose_now(has_ended ? JobState::kEnded : JobState::kLastLook);
}

bool Watcher::has_more_to_tell() const {
  return news_ == LogNews::kCompiles || announcer_.is_holding();
}

Watcher::Look Watcher::diagnose_now(JobState state) {
  const double start = monotonic_seconds();
  Run run = run_.snapshot(state != JobState::kEnded);
  Look found;
  for (const Warning& warning : run.warnings) {
    // Those without a place are about what is yet to be written.
    if (warning.offset && warned_.emplace(warning.file, warning.kind).second) {
      found.warnings.push_back(warning);
    }
  }
  found.events = announcer_.announce(std::move(run), state, start);
  news_ = LogNews::kNone;
  const double end = monotonic_seconds();
  next_diagnosis_ = end + (kRestPerDiagnosis * (end - start));
  next_step_diagnosis_ = end + std::max(kLeastRestForSteps, kRestPerStepDiagnosis * (end - start));
  return found;
}

std::optional<Activity> Watcher::activity() const {
  std::optional<Activity> activity = run_.activity();
  if (activity) {
    Compile& compile = activity->compile;
    const Run alone{.processes = {{.compiles = {compile}}}};
    compile.function = place_of(compile, FunctionNames(alone, sources_).function(compile).function);
  }
  return activity;
}

}  // namespace compilescope
