#include "rules/ranks/waiting.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/statistics.h"
#include "model/recording.h"

namespace compilescope {
namespace {

std::set<int> steps_with_a_compile(const Run& run) {
  std::set<int> steps;
  for (const Process& process : run.processes) {
    for (const Compile& compile : process.compiles) {
      if (compile.step) {
        steps.insert(*compile.step);
      }
    }
  }
  return steps;
}

std::optional<double> usual_seconds(const std::vector<Step>& steps, const std::set<int>& busy) {
  std::vector<double> seconds;
  for (const Step& step : steps) {
    if (!busy.contains(step.index) && !step.has_compiled() && !step.is_profiled &&
        !step.is_fold()) {
      seconds.push_back(step.seconds);
    }
  }
  return median(std::move(seconds));
}

}  // namespace

std::optional<double> seconds_waited(const Run& run, const std::vector<std::uint32_t>& processes,
                                     const std::vector<CompileRef>& compiles) {
  std::map<int, std::vector<double>> delays;
  for (const CompileRef compile : compiles) {
    if (const std::optional<int> step = compile_at(run, compile).step) {
      delays[*step];
    }
  }
  if (delays.empty()) {
    return std::nullopt;
  }
  const std::set<int> busy = steps_with_a_compile(run);
  for (const std::uint32_t process : processes) {
    const auto& recording = run.processes[process].recording;
    const std::optional<double> usual =
        recording ? usual_seconds(recording->steps, busy) : std::nullopt;
    if (!usual) {
      continue;
    }
    for (const Step& step : recording->steps) {
      if (const auto delay = delays.find(step.index);
          delay != delays.end() && !step.has_compiled() && !step.is_fold()) {
        delay->second.push_back(std::max(step.seconds - *usual, 0.0));
      }
    }
  }
  std::optional<double> total;
  for (auto& [step, seconds] : delays) {
    add_known(total, median(std::move(seconds)));
  }
  return total;
}

}  // namespace compilescope
