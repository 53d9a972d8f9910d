#include "read/recording/process_events.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstdint>
#include <deque>
#include <map>
#include <string_view>
#include <utility>

#include "base/containers.h"
#include "read/failures.h"
#include "read/messages/cudagraph_text.h"
#include "read/messages/failure_phrases.h"
#include "read/messages/raised.h"

namespace compilescope {
namespace {

Location function_of(const JsonValue& function) {
  return {.file = function["file"].string_or_empty(),
          .line = function["line"].small_integer().value_or(0),
          .function = function["name"].string_or_empty()};
}

KnownHook hook_of(const JsonValue& event) {
  return {.function = function_of(event["function"]),
          .kind = event["kind"].string_or_empty(),
          .module_type = event["module_type"].string_or_empty(),
          .is_on_compiled_module = event["is_on_compiled_module"].boolean().value_or(false)};
}

CacheSite cache_site_of(const JsonValue& event) {
  return {.folder = event["folder"].string_or_empty(),
          .mount_point = event["mount_point"].string_or_empty(),
          .mount_root = event["mount_root"].string_or_empty(),
          .file_system = event["file_system"].string_or_empty(),
          .temporary_folder = event["temporary_folder"].string_or_empty(),
          .is_in_container = event["is_in_container"].boolean().value_or(false),
          .was_empty = event["was_empty"].boolean(),
          .was_triton_empty = event["was_triton_empty"].boolean()};
}

// What precedes the first step belongs to it. Null after the last step.
Step* step_at(std::vector<Step>& steps, std::optional<double> time) {
  if (!time) {
    return nullptr;
  }
  const auto found = std::ranges::partition_point(
      steps, [&](const Step& step) { return step.start + step.seconds < *time; });
  return found == steps.end() ? nullptr : &*found;
}

// A server's other threads go on with their steps while one compiles.
void mark_steps_during(const Compile& compile, double start, bool may_go_on,
                       std::vector<Step>& steps) {
  const bool goes_on = may_go_on && compile.outcome == Outcome::kUnfinished;
  const double end = goes_on ? INFINITY : start + compile.phases.value_or(Phases()).forward();
  for (auto step = std::ranges::upper_bound(steps, start, {}, &Step::start);
       step != steps.end() && step->start < end; ++step) {
    step->is_during_compile = step->is_during_compile || step->index != compile.step;
  }
}

void mark_setup_steps(ProcessEvents& events, const std::vector<Compile>& compiles) {
  std::vector<std::optional<double>> times = events.capture_times;
  for (const Compile& compile : compiles) {
    for (const Setup& setup : compile.setups) {
      times.emplace_back(setup.start);
    }
  }
  for (const std::optional<double> time : times) {
    if (Step* step = step_at(events.recording.steps, time)) {
      step->has_setup = true;
    }
  }
}

void set_fate(Compile& compile, bool was_fatal) {
  if (compile.failure) {
    compile.failure->was_fatal = was_fatal;
  }
  if (compile.limit_hit) {
    compile.limit_hit->was_fatal = was_fatal;
  }
}

}  // namespace

void EventCollector::add(const JsonValue& event) {
  const std::string_view kind = event["event"].string().value_or("");
  if (kind == "step" || kind == "fold") {
    add_step(event);
  } else if (kind == "provisional_steps") {
    seen_.are_steps_provisional = true;
  } else if (kind == "last_step_end") {
    end_last_step(event_seconds(event["end"]));
  } else if (kind == "profiled") {
    profiled_.emplace_back(event_seconds(event["start"]), event_seconds(event["end"]));
  } else if (kind == "compile") {
    add_compile(event);
  } else if (kind == "raised" && !seen_.compiles.empty()) {
    seen_.compiles.back().was_raised = true;
  } else if (kind == "cpp_build" && !seen_.compiles.empty()) {
    seen_.compiles.back().cpp_builds.push_back(event_seconds(event["time"]).value_or(0));
  } else if (kind == "precompiled") {
    ++seen_.precompiled_graphs;
  } else if (kind == "cache_site") {
    seen_.cache_site = cache_site_of(event);
  } else if (kind == "toolchain" && seen_.cache_site) {
    seen_.cache_site->cpu = event["cpu"].string_or_empty();
    seen_.cache_site->compiler = event["compiler"].string_or_empty();
  } else if (kind == "hook") {
    seen_.recording.hooks.push_back(hook_of(event));
    add_function(event["function"]);
  } else if (kind == "ignored_hook") {
    seen_.recording.ignored_hooks.push_back({hook_of(event), event["path"].string_or_empty()});
  } else if (kind == "watching_cudagraphs") {
    seen_.recording.watched_cudagraphs = true;
  } else if (kind == "fault") {
    seen_.faults.push_back(event["message"].string_or_empty());
  } else if (kind == "exit") {
    add_exit(event);
  } else if (kind == "capture") {
    seen_.capture_times.push_back(event_seconds(event["start"]));
    seen_.capture_times.push_back(event_seconds(event["end"]));
  } else {
    seen_.cudagraphs.add(kind, event);
    seen_.device_times.add(kind, event);
  }
}

ProcessEvents EventCollector::take() && {
  mark_profiled_steps();
  return std::move(seen_);
}

void EventCollector::add_step(const JsonValue& event) {
  const auto source = step_source_from_string(event["source"].string().value_or(""));
  const std::optional<double> start = event_seconds(event["start"]);
  std::vector<Step>& steps = seen_.recording.steps;
  if (!source || !start) {
    return;
  }
  if (*source != std::exchange(seen_.recording.step_source, *source)) {
    steps.clear();
    seen_.are_steps_provisional = false;
  }
  end_last_step(*start - event_seconds(event["idle"]).value_or(0));
  const int index = count_steps(steps);
  const int count = event["count"].small_integer().value_or(1);
  if (count < 1 || count > INT_MAX - index) {
    return;
  }
  const auto among_steps = [&](std::string_view key, std::string_view place) {
    const int single = event["request"].string() == place ? 1 : 0;
    return std::clamp(event[key].small_integer().value_or(single), 0, count);
  };
  steps.push_back({.index = index,
                   .start = *start,
                   .seconds = std::max(0.0, event_seconds(event["busy"]).value_or(0)),
                   .count = count,
                   .requests = among_steps("requests", "begins"),
                   .continuations = among_steps("continuations", "continues")});
  end_last_step(event_seconds(event["end"]));
}

void EventCollector::end_last_step(std::optional<double> end) {
  if (end && !seen_.recording.steps.empty() && !seen_.recording.steps.back().is_fold()) {
    Step& last = seen_.recording.steps.back();
    last.seconds = std::max(0.0, *end - last.start);
  }
}

// Starting and stopping the profiler slows the steps at either end of the window too.
void EventCollector::mark_profiled_steps() {
  for (const auto& [start, end] : profiled_) {
    for (Step& step : seen_.recording.steps) {
      step.is_profiled |= step.start + step.seconds > start && step.start < end;
    }
  }
}

void EventCollector::add_compile(const JsonValue& event) {
  seen_.compiles.push_back(
      {.id = parse_compile_id(event["id"].string_or_empty()).value_or(CompileId()),
       .time = event_seconds(event["time"]),
       .owner_type = event["owner_type"].string_or_empty()});
  seen_.torch_version = event["torch"].string_or_empty();
  if (const auto backend = event["backend"].string()) {
    add_once(seen_.recording.backends, *backend);
  }
  add_function(event["function"]);
}

void EventCollector::add_function(const JsonValue& function) {
  const Location location = function_of(function);
  const auto name = function["qualified_name"].string();
  if (name && functions_.insert(location).second) {
    seen_.recording.functions.push_back({location, *name});
  }
}

void EventCollector::add_exit(const JsonValue& event) {
  seen_.torch_version = event["torch"].string_or_empty();
  seen_.has_exited = true;
  seen_.requested_compile = event["requested_compile"].boolean().value_or(false);
  seen_.is_compiling_off = event["is_compiling_off"].boolean().value_or(false);
  seen_.recording.break_counter = event["break_counter"].integer();
  if (const auto exception = event["uncaught_exception"].string()) {
    seen_.recording.uncaught_exception = *exception;
    seen_.traceback = event["uncaught_traceback"].string().value_or(*exception);
    seen_.cudagraphs.add_exception(seen_.traceback);
  }
}

ProcessEvents read_process_events(Source& source) {
  EventCollector collector;
  EventFile file = read_events(source.stream, source.name,
                               [&](const JsonValue& event) { collector.add(event); });
  ProcessEvents events = std::move(collector).take();
  events.file = std::move(file);
  return events;
}

void join_uncaught_exception(const ProcessEvents& events, Process& process) {
  TextPool pool;
  std::optional<Raised> raised = parse_raised(events.traceback, pool);
  if (!raised || is_about_limit(raised->text) || parse_overwritten_output(raised->text, pool)) {
    return;
  }
  const bool needs_compile = raised->failure.kind == FailureKind::kCheckpointMismatch;
  if (raised->is_of_compiler ? !needs_compile || !process.compiles.empty()
                             : process.ran_unfused_attention) {
    raised->failure.was_fatal = true;
    add_raised(std::move(raised->failure), process);
  }
}

void join_compiles(ProcessEvents& events, bool has_job_failed, std::vector<Compile>& compiles) {
  // An id comes again after torch._dynamo.reset().
  std::map<CompileId, std::deque<const SeenCompile*>> waiting;
  for (const SeenCompile& seen : events.compiles) {
    waiting[seen.id].push_back(&seen);
  }
  // Elsewhere, steps after a compile without an end show only that the trace was cut.
  const bool is_serving =
      !events.has_exited && std::ranges::any_of(events.recording.steps,
                                                [](const Step& step) { return step.requests > 0; });
  const bool has_died = has_job_failed || events.recording.uncaught_exception;
  for (Compile& compile : compiles) {
    std::optional<double> time = compile.start;
    if (std::deque<const SeenCompile*>& queue = waiting[compile.id]; !queue.empty()) {
      const SeenCompile& seen = *queue.front();
      queue.pop_front();
      time = seen.time;
      if (!seen.owner_type.empty()) {
        compile.owner_type = seen.owner_type;
      }
      set_fate(compile, seen.was_raised && has_died);
      // A later build is for a backward graph, which may be another compile's.
      const double end = compile.start.value_or(0) + compile.phases.value_or(Phases()).forward();
      compile.cpp_builds = static_cast<int>(
          std::ranges::count_if(seen.cpp_builds, [&](double built) { return built <= end; }));
    }
    if (Step* step = step_at(events.recording.steps, time)) {
      compile.step = step->index;
      ++step->compiles;
      mark_steps_during(compile, *time, is_serving && &compile == &compiles.back(),
                        events.recording.steps);
    }
    if (Step* step = step_at(events.recording.steps, compile.backward_start)) {
      step->compiled_backward = true;
    }
  }
  events.cudagraphs.join(compiles);
  mark_setup_steps(events, compiles);
  events.device_times.apply(events.recording);
}

}  // namespace compilescope
