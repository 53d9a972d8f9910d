#include "compare/figures.h"

#include <fmt/format.h>

#include "base/wording.h"
#include "model/recording.h"
#include "model/runtime.h"

namespace compilescope {
namespace {

std::vector<Figure> unknown_unless(bool is_known, std::vector<Figure> figures) {
  for (Figure& figure : figures) {
    figure.value = is_known ? figure.value : std::nullopt;
  }
  return figures;
}

}  // namespace

std::vector<Figure> total_figures(const Report& report) {
  const Totals& totals = report.totals;
  return {{"compiles", "Compiles", Unit::kCount, totals.compiles},
          {"recompiles", "Recompiles", Unit::kCount, totals.recompiles},
          {"graphs", "Graphs", Unit::kCount, totals.graphs},
          {"break_sites", "Lines that break the graph", Unit::kCount, totals.break_sites},
          {"break_events", "Graph breaks", Unit::kCount, totals.break_events},
          {"break_counter", "Dynamo's break counter", Unit::kCount, totals.break_counter},
          {"eager_frames", "Functions that run eagerly", Unit::kCount, totals.eager_frames},
          {"limit_hits", "Recompile limit hits", Unit::kCount, totals.limit_hits},
          {"compile_seconds", "Compile time", Unit::kSeconds, totals.compile_seconds}};
}

std::vector<Figure> phase_figures(const Report& report) {
  std::vector<Figure> figures;
  figures.reserve(kPhaseNames.size());
  for (const PhaseName& phase : kPhaseNames) {
    figures.push_back(
        {phase.key, phase.label, Unit::kSeconds,
         report.phases ? std::optional((*report.phases).*phase.member) : std::nullopt});
  }
  return figures;
}

std::vector<Figure> cache_figures(const Report& report) {
  const CacheSummary cache = report.cache.value_or(CacheSummary{});
  return unknown_unless(
      report.cache.has_value(),
      {{"aot_autograd_hits", "AOTAutograd hits", Unit::kCount, cache.aot_autograd.hits},
       {"aot_autograd_misses", "AOTAutograd misses", Unit::kCount, cache.aot_autograd.misses},
       {"aot_autograd_bypasses", "AOTAutograd bypasses", Unit::kCount, cache.aot_autograd.bypasses},
       {"fx_graph_hits", "Inductor hits", Unit::kCount, cache.fx_graph.hits},
       {"fx_graph_misses", "Inductor misses", Unit::kCount, cache.fx_graph.misses},
       {"fx_graph_bypasses", "Inductor bypasses", Unit::kCount, cache.fx_graph.bypasses}});
}

std::vector<Figure> step_figures(const Report& report) {
  const StepSummary steps = report.steps ? *report.steps : StepSummary{};
  return {{"warmup_seconds", "Warm-up", Unit::kSeconds, steps.warmup_seconds},
          {"step_seconds", "Steady step", Unit::kSeconds, steps.steady_step_seconds}};
}

// Of the slowest rank.
std::vector<Figure> runtime_figures(const Report& report) {
  const CompiledCost cost =
      has_profile(report) ? report.runtime->ranks.front().compiled : CompiledCost{};
  const auto figure = [](std::string_view key, std::string_view label, const Measure& measure) {
    const std::string_view bound = measure.bound == Bound::kAtLeast ? "≥" : "≤";
    return Figure{key, label, Unit::kMicroseconds,
                  measure.us ? std::optional(measure.us->median) : std::nullopt,
                  measure.bound == Bound::kExact || !measure.us ? "" : bound};
  };
  return {figure("guards_us", "Guards", cost.guards),
          figure("forward_wrapper_us", "Forward wrappers", cost.forward.wrappers),
          figure("forward_graph_us", "Forward graphs", cost.forward.graph),
          figure("backward_wrapper_us", "Backward wrappers", cost.backward.wrappers),
          figure("backward_graph_us", "Backward graphs", cost.backward.graph),
          figure("eager_us", "Eager code between graphs", cost.eager)};
}

bool has_profile(const Report& report) {
  return report.runtime && !report.runtime->ranks.empty();
}

std::string format_figure(std::optional<double> value, Unit unit) {
  if (value && unit == Unit::kCount) {
    return fmt::format("{:.0f}", *value);
  }
  return format_duration(value && unit == Unit::kMicroseconds ? *value / 1e6 : value);
}

}  // namespace compilescope
