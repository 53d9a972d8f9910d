#include "watch/announcer.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/recording.h"
#include "watch/compile_events.h"

namespace compilescope {
namespace {

// The time that other ranks get to begin the same compile, and a message to be written out.
constexpr double kHoldSeconds = 0.25;
// Torch 2.5 shows a limit hit only by not starting the compile. Below its default limit, it is more
// likely that the start has yet to be written.
constexpr int kDefaultLimit = 8;
constexpr double kHoldOfUnlikelyLimitSeconds = 5;

double hold_seconds(const Process& process, const WatchEvent& event) {
  if (event.kind == WatchEventKind::kLimit && process.has_trace && !event.seconds &&
      event.id.number < kDefaultLimit) {
    return kHoldOfUnlikelyLimitSeconds;
  }
  return !event.seconds || !event.waiting_ranks.empty() ? kHoldSeconds : 0;
}

bool is_ready(const Process& process, const Compile& compile, JobState state) {
  if (compile.outcome == Outcome::kUnfinished) {
    return false;
  }
  // A console log can be ahead of its trace, or have only a message's first line.
  const bool is_incomplete =
      compile.outcome == Outcome::kUnknown &&
      (process.has_trace || (compile.is_recompile && compile.guard_failures.empty()));
  return state != JobState::kRunning || !is_incomplete || &compile != &process.compiles.back();
}

void take_totals(const Report& report, WatchTotals& totals) {
  // A console log that has no message yet shows nothing about compiles.
  const bool is_traced =
      report.totals.compiles && (report.run.job || !report.run.processes.empty());
  totals.compiles = is_traced ? report.totals.compiles : std::nullopt;
  totals.compile_seconds =
      is_traced ? std::optional(report.phases.value_or(Phases()).total()) : std::nullopt;
  totals.recompiles = report.totals.recompiles.value_or(totals.recompiles);
  totals.limit_hits = report.totals.limit_hits.value_or(totals.limit_hits);
  totals.eager_functions = std::ranges::count_if(report.functions, &FunctionSummary::runs_eagerly);
}

WatchEvent end_of(const Report& report, const CompileDescriber& describer) {
  WatchEvent end{.kind = WatchEventKind::kEnd};
  if (report.steps) {
    end.step = report.steps->steps - 1;
  }
  if (report.run.job) {
    end.exit_status = report.run.job->exit_status;
  }
  // A job that ended well has only lost the end of its log.
  for (std::uint32_t index = 0; index < report.run.processes.size() && end.exit_status != 0;
       ++index) {
    const std::vector<Compile>& compiles = report.run.processes[index].compiles;
    if (!compiles.empty() && compiles.back().outcome == Outcome::kUnfinished) {
      const WatchEvent cut =
          describer.describe({index, static_cast<std::uint32_t>(compiles.size() - 1)});
      end.rank = cut.rank;
      end.function = cut.function;
      end.location = cut.location;
      end.cause = cut.cause;
      end.id = cut.id;
      break;
    }
  }
  return end;
}

}  // namespace

std::vector<WatchEvent> Announcer::announce(Run run, JobState state, double now) {
  std::vector<WatchEvent> told;
  inspect_diagnosis(std::move(run), options_.diagnosis, [&](const Context& context) {
    const Report& report = context.report;
    const CompileDescriber describer(context, options_.quiet_seconds);
    for (WatchEvent& event : new_compiles(report, describer, state, now)) {
      if (event.is_late == true) {
        tell_of_steps(report, state, told);
      }
      tell(std::move(event), told);
      last_busy_ = now;
    }
    tell_of_steps(report, state, told);
    if (state == JobState::kEnded) {
      told.push_back(end_of(report, describer));
    }
    take_totals(report, totals_);
    totals_.has_ended = state == JobState::kEnded;
  });
  return told;
}

std::optional<WatchEvent> Announcer::announce_quiet(bool is_compiling, double now) {
  last_busy_ = is_compiling ? now : last_busy_;
  if (totals_.is_steady || !quiet_seconds_ || now - last_busy_ < *quiet_seconds_) {
    return std::nullopt;
  }
  totals_.is_steady = true;
  return WatchEvent{.kind = WatchEventKind::kSteady, .quiet_seconds = quiet_seconds_};
}

// In the order in which they began.
std::vector<WatchEvent> Announcer::new_compiles(const Report& report,
                                                const CompileDescriber& describer, JobState state,
                                                double now) {
  std::multimap<double, WatchEvent> found;
  std::map<Key, int> seen;
  std::map<Key, double> held;
  for (CompileRef ref; ref.process < report.run.processes.size(); ++ref.process) {
    const Process& process = report.run.processes[ref.process];
    double time = -INFINITY;  // One without a time stays behind the one before it.
    for (ref.compile = 0; ref.compile < process.compiles.size(); ++ref.compile) {
      const Compile& compile = process.compiles[ref.compile];
      const Key key(process.pid, compile.start, compile.id);
      time = compile.start.value_or(time);
      if (!is_ready(process, compile, state) || ++seen[key] <= announced_[key]) {
        continue;
      }
      WatchEvent event = describer.describe(ref);
      const double since = held_since_.try_emplace(key, now).first->second;
      if (state == JobState::kRunning && now - since < hold_seconds(process, event)) {
        held.emplace(key, since);
      } else {
        ++announced_[key];
        found.emplace(time, std::move(event));
      }
    }
  }
  held_since_ = std::move(held);
  std::vector<WatchEvent> events;
  for (auto& [time, event] : found) {
    events.push_back(std::move(event));
  }
  return events;
}

// The report of a job that has ended accepts a shorter stretch of quiet steps.
void Announcer::tell_of_steps(const Report& report, JobState state, std::vector<WatchEvent>& told) {
  if (!report.steps) {
    return;
  }
  const StepSummary& steps = *report.steps;
  totals_.is_steady = steps.steady_from && (steps.is_settled || state == JobState::kEnded);
  if (totals_.is_steady && std::exchange(steady_from_, steps.steady_from) != steps.steady_from) {
    told.push_back({.kind = WatchEventKind::kSteady, .step = steps.steady_from});
  }
}

void Announcer::tell(WatchEvent compile, std::vector<WatchEvent>& told) {
  const bool is_late = compile.is_late == true;
  quiet_seconds_ = compile.quiet_seconds;
  if (quiet_seconds_ && compile.is_late && !std::exchange(totals_.is_steady, is_late) && is_late) {
    told.push_back({.kind = WatchEventKind::kSteady, .quiet_seconds = quiet_seconds_});
  }
  if (is_late) {
    totals_.late_seconds += compile.seconds.value_or(0);
    if (compile.cause) {
      ++totals_.late_recompiles[*compile.cause];
    } else {
      ++(compile.is_recompile ? totals_.late_unexplained_recompiles : totals_.late_first_compiles);
    }
  }
  told.push_back(std::move(compile));
}

}  // namespace compilescope
