#include "render/steps.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <span>

#include "base/statistics.h"
#include "base/strings.h"
#include "base/utf8.h"
#include "base/wording.h"
#include "model/runtime.h"

namespace compilescope {
namespace {

constexpr std::size_t kLateStepsListed = 8;
constexpr std::size_t kLongestException = 200;
constexpr std::size_t kMostUnfoldedSteps = 40;

std::string warmup_line(const StepSummary& summary, const GpuTotals& totals) {
  if (!summary.steady_from) {
    return summary.steps == 1
               ? "Only 1 step ran, so warm-up and steady state are unknown."
               : fmt::format("No steady state in {} steps: the last one still compiled{}.",
                             summary.steps,
                             totals.cudagraph_seconds > 0 ? " or recorded a CUDA graph" : "");
  }
  const std::string step_time =
      summary.steady_step_seconds
          ? fmt::format(", at {} a step", format_duration(summary.steady_step_seconds))
          : "";
  return fmt::format("Warm-up took {}. Steady from step {}{}.",
                     format_duration(summary.warmup_seconds), *summary.steady_from, step_time);
}

std::string steps_in_words(const std::vector<int>& indices) {
  std::vector<std::string> steps;
  steps.reserve(indices.size());
  for (const int step : indices) {
    steps.push_back(std::to_string(step));
  }
  return fmt::format("{} {}", steps.size() == 1 ? "step" : "steps",
                     list_in_words(steps, kLateStepsListed));
}

std::string late_line(const StepSummary& summary) {
  return fmt::format("Late {} at {}, which took {}.",
                     summary.late_compile_steps.size() == 1 ? "recompile" : "recompiles",
                     steps_in_words(summary.late_compile_steps),
                     format_duration(summary.late_seconds));
}

std::string device_line(const StepSummary& summary, bool has_profile) {
  std::string line =
      fmt::format("{} The device finishes a step {} after the host.",
                  summary.clock == StepClock::kDeviceWait ? "Each step waited for the device."
                                                          : "Steps are timed on the device.",
                  format_duration(summary.device_lag));
  if (has_profile) {
    return line;
  }
  return fmt::format("{} {}", line,
                     summary.bottleneck ? bottleneck_in_words(*summary.bottleneck)
                                        : "`run --profile` tells which of them limits the step.");
}

// Empty if the job spent nothing on these.
std::string setup_line(const GpuTotals& totals) {
  std::vector<std::string> costs;
  if (totals.autotuning_seconds > 0) {
    costs.push_back(fmt::format("autotuning in their first calls took {}",
                                format_duration(totals.autotuning_seconds)));
  }
  if (totals.cudagraph_seconds > 0) {
    costs.push_back(fmt::format("recording {} took {}",
                                totals.cudagraph_recordings
                                    ? counted(*totals.cudagraph_recordings, "CUDA graph")
                                    : "CUDA graphs",
                                format_duration(totals.cudagraph_seconds)));
  }
  std::string line =
      costs.empty() ? "" : fmt::format("Beyond compiling the graphs, {}.", list_in_words(costs));
  if (totals.compile_autotuning_seconds > 0) {
    line += fmt::format("{}Of the compile time, {} was autotuning.", line.empty() ? "" : " ",
                        format_duration(totals.compile_autotuning_seconds));
  }
  return line;
}

std::string_view remark_on(const Step& step) {
  if (step.has_setup) {
    return "autotuned or recorded a CUDA graph";
  }
  if (step.is_during_compile && !step.has_compiled()) {
    return "another thread was compiling";
  }
  return step.is_profiled ? "profiled" : "";
}

std::string failure_line(const Run& run, int exit_status) {
  std::string line = fmt::format("The job ended with status {}", exit_status);
  for (const Process& process : run.processes) {
    if (process.recording && process.recording->uncaught_exception) {
      return fmt::format(
          "{}: {}", line,
          shorten(headline(*process.recording->uncaught_exception), kLongestException));
    }
  }
  return line + ".";
}

std::vector<std::string> step_row(std::span<const Step> steps) {
  const Step& first = steps.front();
  if (steps.size() == 1 && !first.is_fold()) {
    return {std::to_string(first.index), format_duration(first.seconds),
            std::to_string(first.compiles), std::string(remark_on(first))};
  }
  const std::string range = fmt::format("{}-{}", first.index, steps.back().last_index());
  std::vector<double> seconds;
  for (const Step& step : steps) {
    seconds.push_back(step.seconds);
  }
  if (std::ranges::any_of(steps, &Step::is_fold)) {
    const double sum = std::accumulate(seconds.begin(), seconds.end(), 0.0);
    return {range, format_duration(sum / (steps.back().last_index() - first.index + 1)), "0",
            "mean"};
  }
  return {range, format_duration(median(seconds)), "0",
          fmt::format("{}{}median; the slowest took {}", remark_on(first),
                      remark_on(first).empty() ? "" : "; ",
                      format_duration(std::ranges::max(seconds)))};
}

bool are_alike(const Step& one, const Step& other) {
  return !one.has_compiled() && !other.has_compiled() && !one.has_setup &&
         remark_on(one) == remark_on(other);
}

std::vector<std::vector<std::string>> step_rows(std::span<const Step> steps) {
  const bool folds = steps.size() > kMostUnfoldedSteps;
  std::vector<std::vector<std::string>> rows;
  while (!steps.empty()) {
    std::size_t size = 1;
    while (folds && size < steps.size() && are_alike(steps[0], steps[size])) {
      ++size;
    }
    rows.push_back(step_row(steps.first(size)));
    steps = steps.subspan(size);
  }
  return rows;
}

std::string steps_heading(const Process& process, const Run& run) {
  if (process.rank) {
    return fmt::format("Steps of rank {}", *process.rank);
  }
  return run.processes.size() > 1 && process.pid ? fmt::format("Steps of process {}", *process.pid)
                                                 : "Steps";
}

void write_job(JsonWriter& json, const Job& job) {
  json.object([&] {
    json.field("command", job.command);
    json.text_field("directory", job.directory);
    json.field("exit_status", job.exit_status);
    json.field("stopped_at_step_limit", job.stopped_at_step_limit);
  });
}

void write_summary(JsonWriter& json, const StepSummary& summary) {
  json.object([&] {
    json.field("steps", summary.steps);
    json.field("source", to_string(summary.source));
    json.field("requests", summary.requests > 0 ? std::optional(summary.requests) : std::nullopt);
    json.seconds_field("warmup_seconds", summary.warmup_seconds);
    json.field("steady_from", summary.steady_from);
    json.field("steady_steps", summary.steady_steps);
    json.seconds_field("step_seconds", summary.steady_step_seconds);
    json.seconds_field("step_seconds_low", summary.steady_step_low);
    json.seconds_field("step_seconds_high", summary.steady_step_high);
    json.field("late_compile_steps", summary.late_compile_steps);
    json.seconds_field("late_seconds", summary.late_seconds);
    json.field("compiles_after_last_step", summary.compiles_after_last_step);
    json.field("late_setup_steps", summary.late_setup_steps);
    json.seconds_field("late_setup_seconds", summary.late_setup_seconds);
    json.field("clock", to_string(summary.clock));
    json.seconds_field("device_lag_seconds", summary.device_lag);
    json.text_field("bound_by", summary.bottleneck ? to_string(*summary.bottleneck) : "");
  });
}

void write_step(JsonWriter& json, const Step& step, const Process& process, std::size_t index) {
  json.object([&] {
    json.field("index", step.index);
    json.field("rank", process.rank);
    json.field("process", index);
    json.seconds_field("start", step.start);
    json.seconds_field("seconds", step.seconds);
    json.field("compiles", step.compiles);
    // Left out when they say nothing, as a run may list thousands of steps on each rank.
    if (step.is_fold()) {
      json.field("count", step.count);
    }
    if (step.requests > 0) {
      json.field("requests", step.requests);
    }
    if (step.is_during_compile) {
      json.field("during_compile", true);
    }
    if (step.compiled_backward) {
      json.field("compiled_backward", true);
    }
    if (step.is_profiled) {
      json.field("profiled", true);
    }
    if (step.has_setup) {
      json.field("setup", true);
    }
    if (step.device_lag) {
      json.seconds_field("device_lag_seconds", step.device_lag);
    }
  });
}

}  // namespace

std::string_view bottleneck_in_words(Bottleneck bottleneck) {
  switch (bottleneck) {
    case Bottleneck::kDevice:
      return "The step is bound by the device, which hides what graph breaks and guards cost the "
             "host: a break matters only for the fusion that it prevents.";
    case Bottleneck::kHost:
      return "The step is bound by the host, so graph breaks, guards and launches all add to it: "
             "remove breaks, and try mode=\"reduce-overhead\".";
    case Bottleneck::kBoth: break;
  }
  return "The step is bound in part by the host and in part by the device: removing graph breaks "
         "saves the time in which the device is idle, and whatever then fuses.";
}

std::vector<std::string> step_summary_lines(const Report& report) {
  std::vector<std::string> lines;
  if (const StepSummary* summary = report.steps.get()) {
    lines.push_back(warmup_line(*summary, report.totals.gpu));
    if (summary->requests > 1) {
      lines.push_back(fmt::format("The steps served {}; the time between those is not counted.",
                                  counted(summary->requests, "request")));
    }
    if (!summary->late_compile_steps.empty()) {
      lines.push_back(late_line(*summary));
    }
    if (!summary->late_setup_steps.empty()) {
      lines.push_back(fmt::format("Late autotuning or CUDA graph recording at {}, which took {}.",
                                  steps_in_words(summary->late_setup_steps),
                                  format_duration(summary->late_setup_seconds)));
    }
    if (summary->device_lag) {
      lines.push_back(device_line(*summary, report.runtime && !report.runtime->ranks.empty()));
    }
    if (summary->clock == StepClock::kLaunches) {
      lines.emplace_back("These are the host's times, which may leave out the device's work.");
    }
    if (summary->compiles_after_last_step > 0) {
      lines.push_back(fmt::format("{} came after the last whole step.",
                                  counted(summary->compiles_after_last_step, "compile")));
    }
  }
  if (std::string line = setup_line(report.totals.gpu); !line.empty()) {
    lines.push_back(std::move(line));
  }
  if (const int status = report.run.job ? report.run.job->exit_status.value_or(0) : 0) {
    lines.push_back(failure_line(report.run, status));
  }
  return lines;
}

void print_step_summary(TerminalPage& page, const Report& report) {
  for (const std::string& line : step_summary_lines(report)) {
    page.paragraph(line);
  }
}

void print_step_table(TerminalPage& page, const Report& report) {
  for (const Process& process : report.run.processes) {
    if (process.recording && !process.recording->steps.empty()) {
      page.blank_line();
      page.heading(steps_heading(process, report.run));
      page.table({{"step", true}, {"time", true}, {"compiles", true}, {""}},
                 step_rows(process.recording->steps));
    }
  }
}

void write_steps(JsonWriter& json, const Report& report) {
  report.run.job ? write_job(json.key("job"), *report.run.job) : json.key("job").null();
  report.steps ? write_summary(json.key("step_summary"), *report.steps)
               : json.key("step_summary").null();
  json.key("steps").array([&] {
    for (std::size_t index = 0; index < report.run.processes.size(); ++index) {
      const Process& process = report.run.processes[index];
      if (process.recording) {
        for (const Step& step : process.recording->steps) {
          write_step(json, step, process, index);
        }
      }
    }
  });
}

}  // namespace compilescope
