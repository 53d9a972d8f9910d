#pragma once

// One process's profiler trace, reduced to who spent each microsecond of its steady steps. Every
// time here is exclusive unless it says otherwise, so nested regions are never counted twice.

#include <cstdint>
#include <optional>
#include <vector>

#include "model/compile.h"

namespace compilescope {

struct PassTimes {
  int calls = 0;
  double wrappers = 0;
  double graph = 0;   // On the host: for a GPU graph, the time to launch its kernels.
  double device = 0;  // Of the kernels that the graph launched.
};

// One compiled version of a function, in one step.
struct FrameTimes {
  CompileId id;  // Empty where the profile has no ids, as on torch 2.5.
  int calls = 0;
  double guards = 0;
  double glue = 0;
  double tail = 0;        // Python after the graph, with no event in it: glue, unless at a break.
  double eager = 0;       // Code run for the frame's break, with its backward pass.
  double uncompiled = 0;  // Code run in no compiled frame, in a call that began with this one.
  PassTimes forward;
  PassTimes backward;
  int kernels = 0;
  double launches = 0;  // Within the times above.
};

struct ProfiledStep {
  std::optional<int> index;
  double duration = 0;  // As profiled.
  double profiler = 0;  // The profiler's own cost, already taken out of every other time.
  std::vector<FrameTimes> frames;
  double hooks = 0;
  double optimizer = 0;
  double accumulation = 0;  // AccumulateGrad.
  // Time in __torch_dispatch__, within the two above.
  double subclass_optimizer = 0;
  double subclass_accumulation = 0;
  double device_busy = 0;
  double launches = 0;
  double device_waits = 0;
};

// Over all steps, inclusive of what the operator or hook calls. `total` is the median step's time
// for each step, so that one pause of the process does not make an operator the costliest.
struct OperatorTime {
  SharedText name;
  SharedText module;  // Empty where the profile does not say.
  CompileId frame;
  bool is_in_graph = false;
  bool is_in_compiled_call = false;
  std::int64_t calls = 0;
  double total = 0;
};

struct HookTime {
  SharedText name;
  std::int64_t calls = 0;
  double total = 0;
};

// For the timeline.
struct RuntimeSpan {
  SharedText name;  // "guards", "graph", or a kernel's or hook's name.
  CompileId frame;
  double start = 0;  // Microseconds since the epoch.
  double duration = 0;
  int thread = 0;
  bool is_on_device = false;
};

struct ProcessProfile {
  std::vector<ProfiledStep> steps;
  int steps_left_out = 0;  // They compiled.
  std::vector<OperatorTime> operators;
  std::vector<HookTime> hooks;
  std::vector<RuntimeSpan> spans;
  std::optional<double> event_cost;  // Microseconds, where our recorder measured it.
  bool has_recorder_spans = false;   // Calls, wrappers and hooks have spans.
  bool has_graph_spans = false;
  bool has_device = false;
};

}  // namespace compilescope
