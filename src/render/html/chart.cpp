#include "render/html/chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/recording.h"
#include "render/show/pages.h"

namespace compilescope::html {
namespace {

constexpr std::size_t kMostBars = 48;

struct Bar {
  std::string first;
  std::string last;
  std::size_t count = 1;  // Of the steps or compiles that it stands for.
  double seconds = 0;
  double compile_seconds = 0;
  std::map<std::size_t, double> by_finding;
  std::optional<std::uint32_t> first_compile;

  void absorb(const Bar& next) {
    last = next.last;
    count += next.count;
    seconds += next.seconds;
    compile_seconds += next.compile_seconds;
    for (const auto& [finding, share] : next.by_finding) {
      by_finding[finding] += share;
    }
    first_compile = first_compile ? first_compile : next.first_compile;
  }
};

std::optional<std::uint32_t> costliest_process(const Run& run) {
  std::optional<std::uint32_t> costliest;
  double most = 0;
  for (std::uint32_t index = 0; index < run.processes.size(); ++index) {
    double seconds = 0;
    for (const Compile& compile : run.processes[index].compiles) {
      seconds += compile.seconds().value_or(0);
    }
    if (seconds > most) {
      most = seconds;
      costliest = index;
    }
  }
  return costliest;
}

std::vector<Bar> compile_bars(const Report& report, std::uint32_t index) {
  const Process& process = report.run.processes[index];
  const std::vector<std::string> labels = compile_labels(process);
  std::vector<Bar> bars;
  for (std::uint32_t at = 0; at < labels.size(); ++at) {
    const double seconds = process.compiles[at].seconds().value_or(0);
    bars.push_back({labels[at], labels[at], 1, seconds, seconds, {}, at});
  }
  for (std::size_t finding = 0; finding < report.findings.size(); ++finding) {
    for (const Charge& charge : report.findings[finding].charges) {
      if (charge.compile.process == index && charge.seconds > 0) {
        bars[charge.compile.compile].by_finding[finding] += charge.seconds.value_or(0);
      }
    }
  }
  return bars;
}

// In a long run, each stretch of steps that compiled nothing becomes one bar.
std::vector<Bar> step_bars(const Process& process, const std::vector<Bar>& compiles) {
  std::multimap<int, const Bar*> by_step;
  for (std::size_t at = 0; at < compiles.size(); ++at) {
    by_step.emplace(process.compiles[at].step.value_or(-1), &compiles[at]);
  }
  const bool folds = process.recording->steps.size() > kMostBars;
  std::vector<Bar> bars;
  for (const Step& step : process.recording->steps) {
    Bar bar;
    for (auto [entry, end] = by_step.equal_range(step.index); entry != end; ++entry) {
      bar.absorb(*entry->second);
    }
    bar.first = std::to_string(step.index);
    bar.last = std::to_string(step.last_index());
    bar.count = static_cast<std::size_t>(step.count);
    bar.seconds = step.seconds;
    if (folds && !bar.first_compile && !bars.empty() && !bars.back().first_compile) {
      bars.back().absorb(bar);
    } else {
      bars.push_back(std::move(bar));
    }
  }
  return bars;
}

std::vector<Bar> merged_to_fit(const std::vector<Bar>& bars) {
  const std::size_t group = (bars.size() + kMostBars - 1) / kMostBars;
  std::vector<Bar> merged;
  for (std::size_t at = 0; at < bars.size(); ++at) {
    at % group == 0 ? merged.push_back(bars[at]) : merged.back().absorb(bars[at]);
  }
  return merged;
}

// Steps are shown as their mean, so that a bar's height is always one step's time.
void write_bar(JsonWriter& json, const Bar& bar, bool is_of_steps) {
  const double scale = is_of_steps ? 1.0 / static_cast<double>(bar.count) : 1.0;
  json.object([&] {
    json.field("first", bar.first);
    json.field("last", bar.last);
    json.field("compile", bar.first_compile);
    json.seconds_field("seconds", bar.seconds * scale);
    json.seconds_field("compile_seconds", bar.compile_seconds * scale);
    json.key("findings").array([&] {
      for (const auto& share : bar.by_finding) {
        json.object([&] {
          json.field("finding", share.first);
          json.seconds_field("seconds", share.second * scale);
        });
      }
    });
  });
}

}  // namespace

void write_chart(JsonWriter& json, const Report& report) {
  const std::optional<std::uint32_t> index = costliest_process(report.run);
  if (!index) {
    json.null();
    return;
  }
  const Process& process = report.run.processes[*index];
  const bool has_steps = process.recording && !process.recording->steps.empty();
  const std::vector<Bar> compiles = compile_bars(report, *index);
  json.object([&] {
    json.field("process", *index);
    json.field("unit", has_steps ? "step" : "compile");
    json.key("bars").array([&] {
      for (const Bar& bar : merged_to_fit(has_steps ? step_bars(process, compiles) : compiles)) {
        write_bar(json, bar, has_steps);
      }
    });
  });
}

}  // namespace compilescope::html
