#include "rules/steps.h"

#include <algorithm>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/containers.h"
#include "base/statistics.h"

namespace compilescope {
namespace {

// Warm-up ends where this many steps in a row, or whole requests, neither compile nor have a setup.
// A compile after that is late.
constexpr int kQuietSteps = 3;
// A device that has this much of a step left when the host is done is what the step waits for.
constexpr double kDeviceBoundShare = 0.75;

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

struct QuietStretch {
  std::size_t first = 1;  // Step 0 is never steady: even an eager job allocates there.
  bool is_long_enough = false;
};

// The first that is long enough, or else the one at the end, which may be empty.
QuietStretch find_quiet_stretch(const std::vector<Step>& steps) {
  QuietStretch stretch;
  std::int64_t begun = 0;  // Requests, and steps outside any.
  bool has_continuations = false;
  for (std::size_t i = 1; i < steps.size(); ++i) {
    begun += steps[i].count - steps[i].continuations;
    if (begun > kQuietSteps) {  // Only the next request shows that one is over.
      return {stretch.first, true};
    }
    has_continuations = has_continuations || steps[i].continuations > 0;
    if (steps[i].has_prepared()) {
      stretch.first = i + 1;
      begun = 0;
    }
  }
  stretch.is_long_enough = begun == kQuietSteps && !has_continuations;
  return stretch;
}

void describe_steady_state(const std::vector<Step>& steps, std::size_t first,
                           StepSummary& summary) {
  double warmup = 0;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (i < first) {
      warmup += steps[i].seconds;
    } else if (steps[i].has_compiled()) {
      summary.late_compile_steps.push_back(steps[i].index);
      summary.late_seconds += steps[i].seconds;
    } else if (steps[i].is_during_compile) {
      summary.late_seconds += steps[i].seconds;
    } else if (steps[i].has_setup) {
      summary.late_setup_steps.push_back(steps[i].index);
      summary.late_setup_seconds += steps[i].seconds;
    }
  }
  // Between folds only unusual steps are listed, which are no fair sample.
  const std::span<const Step> rest = std::span(steps).subspan(first);
  const std::span<const Step> sample(rest.begin(), std::ranges::find_if(rest, &Step::is_fold));
  const auto is_plain = [](const Step& step) { return !step.has_prepared() && !step.is_profiled; };
  // The recorder leaves off timing very short steps on the device, and the host's times are others.
  const bool is_device_timed = std::ranges::any_of(
      sample, [&](const Step& step) { return step.device_lag && is_plain(step); });
  std::vector<double> steady;
  std::vector<double> lags;
  for (const Step& step : sample) {
    if (is_plain(step) && (step.device_lag || !is_device_timed)) {
      steady.push_back(step.seconds);
      lags.push_back(step.device_lag.value_or(0));
    }
  }
  summary.warmup_seconds = warmup;
  summary.steady_from = steps[first].index;
  summary.steady_steps = static_cast<int>(steady.size());
  summary.steady_step_seconds = median(steady);
  summary.steady_step_low = quantile(steady, 0.25);
  summary.steady_step_high = quantile(steady, 0.75);
  if (is_device_timed) {
    summary.device_lag = median(lags);
    if (*summary.device_lag >= kDeviceBoundShare * *summary.steady_step_seconds) {
      summary.bottleneck = Bottleneck::kDevice;
    }
  }
}

bool computes_on_device(const Process& process) {
  const auto is_on_device = [](const TensorInput& input) {
    const std::string_view device = input.facts->device;
    return !device.empty() && device != "cpu" && device != "meta";
  };
  return std::ranges::any_of(process.compiles, [&](const Compile& compile) {
    return std::ranges::any_of(compile.inputs, is_on_device);
  });
}

StepClock clock_of(const Run& run, const std::vector<Step>& steps) {
  if (std::ranges::any_of(run.processes, [](const Process& process) {
        return process.recording && process.recording->waited_for_device;
      })) {
    return StepClock::kDeviceWait;
  }
  const auto has_lag = [](const Step& step) { return step.device_lag.has_value(); };
  if (std::ranges::any_of(steps, has_lag)) {
    return StepClock::kDeviceEvents;
  }
  return std::ranges::any_of(run.processes, computes_on_device) ? StepClock::kLaunches
                                                                : StepClock::kHost;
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

// One entry for each row of steps that no process divides.
std::vector<Step> common_rows(const Run& run, StepSource source) {
  std::vector<int> ends;
  for (const Process& process : run.processes) {
    if (has_steps(process, source)) {
      for (const Step& step : process.recording->steps) {
        ends.push_back(step.last_index());
      }
      sort_unique(ends);
    }
  }
  std::vector<Step> rows;
  for (const int last : ends) {
    const int index = count_steps(rows);
    rows.push_back({.index = index, .count = last - index + 1});
  }
  return rows;
}

// `row` is `step`, or a part of that fold.
void take_slower(const Step& step, Step& row) {
  const auto share = [&](int whole) {
    const std::int64_t before = row.index - step.index;
    return static_cast<int>(whole * (before + row.count) / step.count -
                            whole * before / step.count);
  };
  row.seconds = std::max(row.seconds, step.seconds * row.count / step.count);
  row.compiles = std::max(row.compiles, step.compiles);
  row.compiled_backward |= step.compiled_backward;
  row.is_profiled |= step.is_profiled;
  row.has_setup |= step.has_setup;
  row.is_during_compile |= step.is_during_compile;
  row.device_lag = std::max(row.device_lag, step.device_lag);
  row.continuations = std::max(row.continuations, share(step.continuations));
}

// The ranks of a model serve the same requests, so the busiest process speaks for all.
int count_requests(const Run& run, StepSource source) {
  int most = 0;
  for (const Process& process : run.processes) {
    if (has_steps(process, source)) {
      most = std::max(most, requests_until(process.recording->steps, INT_MAX));
    }
  }
  return most;
}

}  // namespace

int requests_until(const std::vector<Step>& steps, int index) {
  int requests = 0;
  for (const Step& step : steps) {
    requests += step.index <= index ? step.requests : 0;
  }
  return requests;
}

std::vector<Step> slowest_steps(const Run& run, StepSource source) {
  std::vector<Step> slowest = common_rows(run, source);
  for (const Process& process : run.processes) {
    if (!has_steps(process, source)) {
      continue;
    }
    auto row = slowest.begin();
    for (const Step& step : process.recording->steps) {
      for (; row != slowest.end() && row->index <= step.last_index(); ++row) {
        take_slower(step, *row);
      }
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
  const QuietStretch quiet = find_quiet_stretch(steps);
  StepSummary summary{.steps = count_steps(steps),
                      .source = *source,
                      .is_settled = quiet.is_long_enough,
                      .requests = count_requests(run, *source),
                      .compiles_after_last_step = compiles_after_last_step(run, *source),
                      .clock = clock_of(run, steps)};
  if (quiet.first < steps.size()) {
    describe_steady_state(steps, quiet.first, summary);
  }
  return std::make_shared<const StepSummary>(summary);
}

}  // namespace compilescope
