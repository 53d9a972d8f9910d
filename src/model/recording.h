#pragma once

// What only compilescope's own recorder can tell.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/location.h"

namespace compilescope {

struct Step {
  int index = 0;
  double start = 0;  // Seconds since the epoch.
  double seconds = 0;
  int compiles = 0;  // Forward compiles.
};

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

struct ProcessRecording {
  std::vector<Step> steps;
  std::vector<KnownFunction> functions;
  std::vector<KnownHook> hooks;
  std::vector<std::string> backends;
  std::optional<std::int64_t> break_counter;      // PyTorch's own, at exit.
  std::optional<std::string> uncaught_exception;  // "torch._dynamo.exc.Unsupported: …"
};

// The command that `compilescope run` started.
struct Job {
  std::vector<std::string> command;
  std::string directory;
  std::optional<int> exit_status;
  bool stopped_at_step_limit = false;
};

// How a run's steps went, by its slowest rank.
struct StepSummary {
  int steps = 0;
  std::optional<double> warmup_seconds;
  std::optional<int> steady_from;
  std::optional<double> steady_step_seconds;
  std::vector<int> late_compile_steps;
};

}  // namespace compilescope
