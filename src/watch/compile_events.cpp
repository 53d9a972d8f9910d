#include "watch/compile_events.h"

#include <algorithm>
#include <climits>
#include <utility>

#include "model/recording.h"
#include "rules/steps.h"

namespace compilescope {
namespace {

constexpr double kTraceQuietSeconds = 30;
// A console log does not tell when a compile ends, so its silence may be one long compile.
constexpr double kConsoleQuietSeconds = 600;

// Whether the process had once gone this long without a compile before that one began.
std::optional<bool> follows_pause(const Process& process, std::size_t last, double seconds) {
  std::optional<double> busy_until;
  bool has_paused = false;
  for (std::size_t index = 0; index <= last; ++index) {
    const Compile& compile = process.compiles[index];
    if (!compile.start) {
      continue;
    }
    const Phases phases = compile.phases.value_or(Phases());
    has_paused = has_paused || (busy_until && *compile.start - *busy_until >= seconds);
    busy_until = std::max(busy_until, std::optional(*compile.start + phases.forward()));
    if (compile.backward_start) {
      busy_until = std::max(*busy_until, *compile.backward_start + phases.backward);
    }
  }
  // A console log lacks the compiles that had nothing to say, and with them the pause before its
  // first.
  const bool is_known = has_paused || (process.has_trace && process.compiles[last].start);
  return is_known ? std::optional(has_paused) : std::nullopt;
}

}  // namespace

Location place_of(const Compile& compile, SharedText name) {
  const auto is_telling = [](const Location& frame) {
    return !is_framework_file(frame.file) && !is_wrapper_name(written_name(frame.function));
  };
  const auto caller = std::find_if(compile.callers.rbegin(), compile.callers.rend(), is_telling);
  const Location& place =
      is_telling(compile.function) || caller == compile.callers.rend() ? compile.function : *caller;
  return {place.file, place.line, std::move(name)};
}

CompileDescriber::CompileDescriber(const Context& context, std::optional<double> quiet_seconds)
    : report_(context.report),
      quiet_seconds_(quiet_seconds),
      findings_(findings_by_compile(context.report)),
      matching_(match_ranks(context)) {
  for (const MatchedCompile& match : matching_.compiles) {
    for (std::size_t index = 0; match.is_lacking && index < match.compiles.size(); ++index) {
      lacking_.emplace(match.compiles[index], &match);
    }
  }
}

WatchEvent CompileDescriber::describe(CompileRef ref) const {
  const Process& process = report_.run.processes[ref.process];
  const Compile& compile = process.compiles[ref.compile];
  WatchEvent event{.time = compile.start,
                   .step = compile.step,
                   .rank = process.rank,
                   .function = report_.compile_names[ref.process][ref.compile],
                   .id = compile.id,
                   .is_recompile = compile.is_recompile,
                   .is_late = is_late(ref),
                   .seconds = compile.seconds(),
                   .quiet_seconds = quiet_seconds_of(process)};
  if (compile.limit_hit) {
    event.kind = WatchEventKind::kLimit;
  } else if (event.is_late == true) {
    event.kind = WatchEventKind::kLateCompile;
  }
  if (!compile.function.file.empty()) {
    event.location = place_of(compile, event.function);
  }
  if (process.recording && compile.step) {
    const int requests = requests_until(process.recording->steps, *compile.step);
    event.request = requests > 0 ? std::optional(requests) : std::nullopt;
  }
  if (const Finding* finding = explanation_of(ref)) {
    event.cause = finding->cause;
    event.finding = finding->id;
    event.reason = finding->title;
    event.location = finding->location ? finding->location : event.location;
  }
  if (const auto match = lacking_.find(ref); match != lacking_.end()) {
    event.waiting_ranks = ranks_lacking(report_.run, matching_, *match->second);
  }
  return event;
}

std::optional<double> CompileDescriber::quiet_seconds_of(const Process& process) const {
  const ProcessRecording* recording = process.recording.get();
  // A helper process has steps of its own, which are not the job's.
  if (recording != nullptr &&
      (recording->steps.empty() || recording->step_source == report_.steps->source)) {
    return std::nullopt;
  }
  return quiet_seconds_.value_or(process.has_trace ? kTraceQuietSeconds : kConsoleQuietSeconds);
}

std::optional<bool> CompileDescriber::is_late(CompileRef ref) const {
  const Process& process = report_.run.processes[ref.process];
  if (const std::optional<double> seconds = quiet_seconds_of(process)) {
    return follows_pause(process, ref.compile, *seconds);
  }
  // A compile in no step came after the last one.
  return !process.recording->steps.empty() && report_.steps->is_settled &&
         process.compiles[ref.compile].step.value_or(INT_MAX) >= report_.steps->steady_from;
}

// The reason for a recompile; else what else makes the compile worth a look.
const Finding* CompileDescriber::explanation_of(CompileRef ref) const {
  const bool is_unnamed = compile_at(report_.run, ref).function.file.empty();
  const Finding* other = nullptr;
  for (auto [entry, end] = findings_.equal_range(ref); entry != end; ++entry) {
    const RuleTraits traits = traits_of(entry->second->rule);
    if (traits.explains_recompiles) {
      return entry->second;
    }
    if (other == nullptr && (traits.is_failure || traits.is_fallback || is_unnamed)) {
      other = entry->second;
    }
  }
  return other;
}

}  // namespace compilescope
