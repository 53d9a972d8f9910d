#pragma once

// The saved form of what the recorder and the profiler tell: see fields.h.

#include <string_view>

#include "model/profile.h"
#include "model/recording.h"
#include "read/saved/fields.h"

namespace compilescope::saved {

template <typename Field>
void fields(Of<Step> /*type*/, const Field& field) {
  field("index", &Step::index);
  field("start", &Step::start);
  field("seconds", &Step::seconds);
  field("compiles", &Step::compiles);
  field("compiled_backward", &Step::compiled_backward);
  field("is_profiled", &Step::is_profiled);
  field("has_setup", &Step::has_setup);
  field("device_lag", &Step::device_lag);
  field("is_during_compile", &Step::is_during_compile);
  field("count", &Step::count);
  field("requests", &Step::requests);
  field("continuations", &Step::continuations);
}

template <typename Field>
void fields(Of<KnownFunction> /*type*/, const Field& field) {
  field("function", &KnownFunction::function);
  field("qualified_name", &KnownFunction::qualified_name);
}

template <typename Field>
void fields(Of<KnownHook> /*type*/, const Field& field) {
  field("function", &KnownHook::function);
  field("kind", &KnownHook::kind);
  field("module_type", &KnownHook::module_type);
  field("is_on_compiled_module", &KnownHook::is_on_compiled_module);
}

template <typename Field>
void fields(Of<IgnoredHook> /*type*/, const Field& field) {
  field("hook", &IgnoredHook::hook);
  field("module_path", &IgnoredHook::module_path);
}

template <typename Field>
void fields(Of<ProcessRecording> /*type*/, const Field& field) {
  field("steps", &ProcessRecording::steps);
  field("step_source", &ProcessRecording::step_source);
  field("waited_for_device", &ProcessRecording::waited_for_device);
  field("watched_cudagraphs", &ProcessRecording::watched_cudagraphs);
  field("functions", &ProcessRecording::functions);
  field("hooks", &ProcessRecording::hooks);
  field("ignored_hooks", &ProcessRecording::ignored_hooks);
  field("backends", &ProcessRecording::backends);
  field("break_counter", &ProcessRecording::break_counter);
  field("uncaught_exception", &ProcessRecording::uncaught_exception);
}

template <typename Field>
void fields(Of<Job> /*type*/, const Field& field) {
  field("command", &Job::command);
  field("directory", &Job::directory);
  field("exit_status", &Job::exit_status);
  field("stopped_at_step_limit", &Job::stopped_at_step_limit);
  field("interruption", &Job::interruption);
  field("eager_step_seconds", &Job::eager_step_seconds);
}

template <typename Field>
void fields(Of<PassTimes> /*type*/, const Field& field) {
  field("calls", &PassTimes::calls);
  field("wrappers", &PassTimes::wrappers);
  field("graph", &PassTimes::graph);
  field("device", &PassTimes::device);
}

template <typename Field>
void fields(Of<FrameTimes> /*type*/, const Field& field) {
  field("id", &FrameTimes::id);
  field("calls", &FrameTimes::calls);
  field("guards", &FrameTimes::guards);
  field("glue", &FrameTimes::glue);
  field("tail", &FrameTimes::tail);
  field("eager", &FrameTimes::eager);
  field("uncompiled", &FrameTimes::uncompiled);
  field("forward", &FrameTimes::forward);
  field("backward", &FrameTimes::backward);
  field("kernels", &FrameTimes::kernels);
  field("launches", &FrameTimes::launches);
}

template <typename Field>
void fields(Of<ProfiledStep> /*type*/, const Field& field) {
  field("index", &ProfiledStep::index);
  field("duration", &ProfiledStep::duration);
  field("profiler", &ProfiledStep::profiler);
  field("frames", &ProfiledStep::frames);
  field("hooks", &ProfiledStep::hooks);
  field("optimizer", &ProfiledStep::optimizer);
  field("accumulation", &ProfiledStep::accumulation);
  field("subclass_optimizer", &ProfiledStep::subclass_optimizer);
  field("subclass_accumulation", &ProfiledStep::subclass_accumulation);
  field("device_busy", &ProfiledStep::device_busy);
  field("launches", &ProfiledStep::launches);
  field("device_waits", &ProfiledStep::device_waits);
}

template <typename Field>
void fields(Of<OperatorTime> /*type*/, const Field& field) {
  field("name", &OperatorTime::name);
  field("module", &OperatorTime::module);
  field("frame", &OperatorTime::frame);
  field("is_in_graph", &OperatorTime::is_in_graph);
  field("is_in_compiled_call", &OperatorTime::is_in_compiled_call);
  field("calls", &OperatorTime::calls);
  field("total", &OperatorTime::total);
}

template <typename Field>
void fields(Of<HookTime> /*type*/, const Field& field) {
  field("name", &HookTime::name);
  field("calls", &HookTime::calls);
  field("total", &HookTime::total);
}

// Spans are left out: they are many, and only the timeline shows them.
template <typename Field>
void fields(Of<ProcessProfile> /*type*/, const Field& field) {
  field("steps", &ProcessProfile::steps);
  field("steps_left_out", &ProcessProfile::steps_left_out);
  field("operators", &ProcessProfile::operators);
  field("hooks", &ProcessProfile::hooks);
  field("event_cost", &ProcessProfile::event_cost);
  field("has_recorder_spans", &ProcessProfile::has_recorder_spans);
  field("has_graph_spans", &ProcessProfile::has_graph_spans);
  field("has_device", &ProcessProfile::has_device);
}

inline void from_name(std::string_view name, StepSource& value) {
  value = step_source_from_string(name).value_or(value);
}

}  // namespace compilescope::saved
