#pragma once

// The saved form of what the recorder tells: see fields.h.

#include <string_view>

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
}

inline void from_name(std::string_view name, StepSource& value) {
  value = step_source_from_string(name).value_or(value);
}

}  // namespace compilescope::saved
