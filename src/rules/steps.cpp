#include "rules/steps.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include "base/statistics.h"

namespace compilescope {
namespace {

// Warm-up ends where this many steps in a row compile nothing. A compile after that is late.
constexpr std::size_t kQuietSteps = 3;

bool has_steps(const Process& process, StepSource source) {
  return process.recording && !process.recording->steps.empty() &&
         process.recording->step_source == source;
}

// A helper process that only calls a compiled function must not blur the trainers' steps.
std::optional<StepSource> best_source(const Run& run) {
  for (const StepSource source : {StepSource::kMarks, StepSource::kOptimizer, StepSource::kCalls}) {
    if (std::ranges::any_of(run.processes,
                            [&](const Process& process) { return has_steps(process, source); })) {
      return source;
    }
  }
  return std::nullopt;
}

// Step 0 is never steady: even an eager job allocates and initialises there.
std::optional<std::size_t> first_steady_step(const std::vector<Step>& steps) {
  std::size_t first = 1;
  for (std::size_t i = first; i < steps.size() && i - first < kQuietSteps; ++i) {
    if (steps[i].has_compiled()) {
      first = i + 1;
    }
  }
  return first < steps.size() ? std::optional(first) : std::nullopt;
}

void describe_steady_state(const std::vector<Step>& steps, std::size_t first,
                           StepSummary& summary) {
  std::vector<double> steady;
  double warmup = 0;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (i < first) {
      warmup += steps[i].seconds;
    } else if (steps[i].has_compiled()) {
      summary.late_compile_steps.push_back(static_cast<int>(i));
      summary.late_seconds += steps[i].seconds;
    } else if (!steps[i].is_profiled) {
      steady.push_back(steps[i].seconds);
    }
  }
  summary.warmup_seconds = warmup;
  summary.steady_from = static_cast<int>(first);
  summary.steady_steps = static_cast<int>(steady.size());
  summary.steady_step_seconds = median(steady);
  summary.steady_step_low = quantile(steady, 0.25);
  summary.steady_step_high = quantile(steady, 0.75);
}

int compiles_after_last_step(const Run& run, StepSource source) {
  std::ptrdiff_t most = 0;
  for (const Process& process : run.processes) {
    if (has_steps(process, source)) {
      most = std::max(most,
                      std::ranges::count(process.compiles, std::optional<int>(), &Compile::step));
    }
  }
  return static_cast<int>(most);
}

}  // namespace

std::vector<Step> slowest_steps(const Run& run, StepSource source) {
  std::vector<Step> slowest;
  for (const Process& process : run.processes) {
    if (!has_steps(process, source)) {
      continue;
    }
    const std::vector<Step>& steps = process.recording->steps;
    slowest.resize(std::max(slowest.size(), steps.size()));
    for (std::size_t i = 0; i < steps.size(); ++i) {
      slowest[i].seconds = std::max(slowest[i].seconds, steps[i].seconds);
      slowest[i].compiles = std::max(slowest[i].compiles, steps[i].compiles);
      slowest[i].compiled_backward |= steps[i].compiled_backward;
      slowest[i].is_profiled |= steps[i].is_profiled;
    }
  }
  return slowest;
}

std::shared_ptr<const StepSummary> summarize_steps(const Run& run) {
  const std::optional<StepSource> source = best_source(run);
  if (!source) {
    return nullptr;
  }
  const std::vector<Step> steps = slowest_steps(run, *source);
  StepSummary summary{.steps = static_cast<int>(steps.size()),
                      .source = *source,
                      .compiles_after_last_step = compiles_after_last_step(run, *source)};
  if (const std::optional<std::size_t> first = first_steady_step(steps)) {
    describe_steady_state(steps, *first, summary);
  }
  return std::make_shared<const StepSummary>(summary);
}

}  // namespace compilescope
