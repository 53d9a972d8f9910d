#pragma once

// What only compilescope's own recorder can tell.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/location.h"
#include "model/run.h"

namespace compilescope {

// What ended each step. A process's steps all come from the last of these that it has.
enum class StepSource : std::uint8_t { kCalls, kOptimizer, kMarks };

std::string_view to_string(StepSource source);
std::optional<StepSource> step_source_from_string(std::string_view name);

// How steps were timed.
enum class StepClock : std::uint8_t {
  kHost,          // The job uses no device.
  kDeviceEvents,  // By events on the device's stream.
  kDeviceWait,
  kLaunches,  // On the host, though the job uses a device: no ground for a verdict on speed.
};

std::string_view to_string(StepClock clock);

// Which side a step on a GPU waits for.
enum class Bottleneck : std::uint8_t { kHost, kDevice, kBoth };

std::string_view to_string(Bottleneck bottleneck);

// Each step begins where the one before it ends, unless a server was idle in between; the first, at
// the first compiled call. In a long run, one of these may be a fold of many uneventful steps.
struct Step {
  int index = 0;
  double start = 0;  // Seconds since the epoch.
  double seconds = 0;
  int compiles = 0;  // Forward compiles.
  bool compiled_backward = false;
  bool is_profiled = false;  // Slowed by our profiler, so left out of the steady time.
  bool has_setup = false;    // It autotuned, or warmed up or recorded a CUDA graph.
  // How long after the host the device finished the step. Where known, `seconds` includes that.
  std::optional<double> device_lag;
  bool is_during_compile = false;  // One that another thread began in an earlier step.
  int count = 1;                   // More in a fold, whose `seconds` are their sum.
  // Of those steps, how many begin a request, and how many go on with one, as tokens do.
  int requests = 0;
  int continuations = 0;

  bool is_fold() const { return count > 1; }
  int last_index() const { return index + (count - 1); }
  bool has_compiled() const { return compiles > 0 || compiled_backward; }
  bool has_prepared() const { return has_compiled() || has_setup || is_during_compile; }
};

inline int count_steps(const std::vector<Step>& steps) {
  return steps.empty() ? 0 : steps.back().last_index() + 1;
}

// A function as the live process knew it.
struct KnownFunction {
  Location function;          // File, first line and plain name.
  SharedText qualified_name;  // "DecoderLayer.forward"
};

// A function that was registered as a module hook.
struct KnownHook {
  Location function;
  SharedText kind;                     // "forward_pre_hook" or "forward_hook".
  SharedText module_type;              // "Regressor"
  bool is_on_compiled_module = false;  // On the very module that was given to torch.compile.
};

// A hook that was registered after its module had been compiled into a graph, and so never ran.
struct IgnoredHook {
  KnownHook hook;
  SharedText module_path;  // "encoder.norm"
};

struct ProcessRecording {
  std::vector<Step> steps;
  StepSource step_source = StepSource::kCalls;
  bool waited_for_device = false;
  bool watched_cudagraphs = false;  // So that each recording is among the compiles' setups.
  std::vector<KnownFunction> functions;
  std::vector<KnownHook> hooks;
  std::vector<IgnoredHook> ignored_hooks;
  std::vector<std::string> backends;
  std::optional<std::int64_t> break_counter;      // PyTorch's own, at exit.
  std::optional<std::string> uncaught_exception;  // "torch._dynamo.exc.Unsupported: …"
};

// The command that `compilescope run` started.
struct Job {
  std::vector<std::string> command;
  std::string directory;
  std::optional<int> exit_status;  // Empty while it runs, or if compilescope itself was killed.
  bool stopped_at_step_limit = false;
  std::optional<int> interruption;  // The signal that asked compilescope to end it.
  // Of the same command run uncompiled, by its slowest rank: see `run --compare-eager`.
  std::vector<double> eager_step_seconds;
};

// Whether it was told to end, as a server is, rather than failed by itself.
bool was_stopped_by_signal(const Job& job);

// Of several nodes, the first that ended worst speaks for the job. `job` may be null.
void add_job(std::shared_ptr<const Job> job, Run& run);

// How a run's steps went, by its slowest rank.
struct StepSummary {
  int steps = 0;
  StepSource source = StepSource::kCalls;
  // These are empty if the job was still compiling when it ended.
  std::optional<double> warmup_seconds;  // Of the steps before `steady_from`.
  std::optional<int> steady_from;
  bool is_settled = false;  // It stayed quiet for long enough that a compile now would be late.
  int requests = 0;
  std::optional<double> steady_step_seconds;  // The median, and then the quartiles.
  std::optional<double> steady_step_low;
  std::optional<double> steady_step_high;
  int steady_steps = 0;                 // How many steps those rest on.
  std::vector<int> late_compile_steps;  // Steps after `steady_from` that compiled.
  double late_seconds = 0;              // What those steps took in all.
  int compiles_after_last_step = 0;
  std::vector<int> late_setup_steps;  // Those that did not compile, but had a setup.
  double late_setup_seconds = 0;
  StepClock clock = StepClock::kHost;
  std::optional<double> device_lag;  // The median of the steady steps.
  // Step times can only show that it is the device. A profile tells the rest.
  std::optional<Bottleneck> bottleneck;
};

}  // namespace compilescope
