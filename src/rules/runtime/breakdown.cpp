#include "rules/runtime/breakdown.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <set>
#include <string>
#include <utility>

#include "base/containers.h"
#include "base/strings.h"
#include "rules/breaks/advice.h"

namespace compilescope {
namespace {

constexpr std::size_t kMostOperators = 20;

ProfileView::Selection any_of(const std::vector<CompileId>& ids) {
  return [&ids](const CompileId& id) { return std::ranges::binary_search(ids, id); };
}

double overhead_of(const CompiledCost& cost) {
  return cost.guards.or_zero() + cost.glue.or_zero() + cost.eager.or_zero() +
         cost.forward.wrappers.or_zero() + cost.backward.wrappers.or_zero();
}

double graphs_of(const CompiledCost& cost) {
  return cost.forward.graph.or_zero() + cost.backward.graph.or_zero();
}

std::string name_without_log(const CompileId& id) {
  if (id == CompileId()) {
    return "unnamed frames";
  }
  return id.frame ? fmt::format("frame {}", *id.frame) : "compiled autograd";
}

FunctionCost function_cost(const ProfileView& view, const std::vector<CompileId>& ids) {
  const CompileId& busiest =
      *std::ranges::max_element(ids, {}, [&](const CompileId& id) { return view.calls().at(id); });
  FunctionCost function{.name = name_without_log(busiest), .cost = view.cost_of(any_of(ids))};
  std::ranges::copy_if(ids, std::back_inserter(function.compiles),
                       [&](const CompileId& id) { return id.frame && view.calls().at(id) > 0; });
  if (const Compile* compile = view.compile(busiest)) {
    function.function = view.names().function(*compile);
    function.name = function.function.function.str();
    function.is_resumed = is_resume_name(compile->function.function);
    function.function.line = function.is_resumed ? compile->function.line : function.function.line;
    function.guard_count = compile->guard_count;
  }
  return function;
}

EagerGap gap_at(const ProfileView& view, const BreakSite& site) {
  const std::string_view reason = break_reason_in_words(site.clearest->kind);
  return {.location = view.names().line(site.line),
          .cause = site.fallbacks.empty() ? std::string(reason)
                                          : fmt::format("eager fallback: {}", reason),
          .finding = site.id};
}

EagerGap gap_in(const ProfileView& view, const Compile* compile, std::string cause) {
  return {.location =
              compile != nullptr ? std::optional(view.names().function(*compile)) : std::nullopt,
          .cause = std::move(cause)};
}

// A function past its limit runs eagerly in whatever frame calls it.
const Compile* limit_hit_for(const ProfileView& view, const CompileId& id) {
  const Compile* found = nullptr;
  for (const Compile& compile : view.process().compiles) {
    if (compile.limit_hit && (found == nullptr || compile.id.frame == id.frame)) {
      found = &compile;
    }
  }
  return found;
}

EagerGap cause_of_gap(const ProfileView& view, const CompileId& id, bool is_in_frame) {
  const BreakSite* site = view.break_in(id);
  if (site != nullptr && (is_in_frame || !site->fallbacks.empty())) {
    return gap_at(view, *site);
  }
  if (const Compile* compile = is_in_frame ? nullptr : limit_hit_for(view, id)) {
    return gap_in(view, compile, "recompile limit");
  }
  if (!is_in_frame) {
    return gap_in(view, view.compile(id), "eager code in the compiled call");
  }
  return gap_in(view, view.compile(id),
                view.compile(id) != nullptr ? "eager code in the frame"
                                            : fmt::format("a break in {}", name_without_log(id)));
}

std::string module_of(const ProfileView& view, const OperatorTime& time) {
  const Compile* compile = time.is_in_compiled_call ? view.compile(time.frame) : nullptr;
  if (!time.module.empty() || compile == nullptr) {
    return time.module.str();
  }
  if (!compile->owner_type.empty()) {
    return compile->owner_type.str();
  }
  const std::string function = view.names().function(*compile).function.str();
  return function.substr(0, function.rfind('.'));  // The class, for a method.
}

using CostsByName = std::map<std::pair<std::string, std::string>, OperatorCost>;

void add_cost(CostsByName& costs, OperatorCost cost) {
  const auto [entry, is_new] = costs.try_emplace({cost.name, cost.module}, cost);
  if (!is_new) {
    entry->second.calls += cost.calls;
    entry->second.us += cost.us;
  }
}

std::vector<OperatorCost> per_step_by_cost(const ProfileView& view, const CostsByName& totals) {
  const auto steps = static_cast<double>(view.profile().steps.size());
  std::vector<OperatorCost> costs;
  for (const auto& [key, total] : totals) {
    costs.push_back({total.name, total.module, total.calls / steps, total.us / steps});
  }
  std::ranges::stable_sort(costs, std::greater(), &OperatorCost::us);
  costs.resize(std::min(costs.size(), kMostOperators));
  return costs;
}

}  // namespace

std::vector<FunctionCost> function_costs(const ProfileView& view) {
  std::map<CompileId, std::vector<CompileId>> by_frame;
  for (const auto& [id, calls] : view.calls()) {
    by_frame[{id.autograd, id.frame}].push_back(id);
  }
  std::vector<FunctionCost> functions;
  for (const auto& [frame, ids] : by_frame) {
    FunctionCost function = function_cost(view, ids);
    if (function.cost.calls > 0 || !function.compiles.empty() ||
        function.cost.guards.or_zero() > 0) {
      functions.push_back(std::move(function));
    }
  }
  std::ranges::stable_sort(functions, std::greater(), [](const FunctionCost& function) {
    return overhead_of(function.cost) + graphs_of(function.cost);
  });
  return functions;
}

std::vector<EagerGap> eager_gaps(const ProfileView& view) {
  struct Members {
    EagerGap gap;
    std::set<CompileId> at_break;
    std::set<CompileId> uncompiled;
  };
  std::map<std::pair<std::optional<Location>, std::string>, Members> by_cause;
  for (const auto& [id, calls] : view.calls()) {
    for (const bool is_in_frame : {true, false}) {
      const EagerGap gap = cause_of_gap(view, id, is_in_frame);
      Members& members =
          by_cause.try_emplace({gap.location, gap.cause}, Members{gap}).first->second;
      (is_in_frame ? members.at_break : members.uncompiled).insert(id);
    }
  }
  std::vector<EagerGap> gaps;
  for (auto& entry : by_cause) {
    Members& members = entry.second;
    members.gap.us = view.per_step(
        [](const CompileId&) { return true; },
        [&](const FrameTimes& frame) {
          const bool has_break = members.at_break.contains(frame.id) && !view.is_hook(frame.id);
          return (has_break ? view.time_at_break(frame) : 0) +
                 (members.uncompiled.contains(frame.id) ? frame.uncompiled : 0);
        });
    if (members.gap.us.median > 0) {
      gaps.push_back(std::move(members.gap));
    }
  }
  std::ranges::stable_sort(gaps, std::greater(), [](const EagerGap& gap) { return gap.us.median; });
  return gaps;
}

std::vector<SplitFunction> split_functions(const ProfileView& view) {
  std::map<Location, std::vector<CompileId>> by_function;
  for (const auto& [id, calls] : view.calls()) {
    if (const Compile* compile = view.compile(id); compile != nullptr && calls > 0) {
      by_function[view.names().function(*compile)].push_back(id);
    }
  }
  std::vector<SplitFunction> split;
  for (const auto& [function, ids] : by_function) {
    std::set<std::optional<int>> frames;
    for (const CompileId& id : ids) {
      frames.insert(id.frame);
    }
    if (frames.size() > 1) {
      const CompiledCost cost = view.cost_of(any_of(ids));
      split.push_back(
          {function, static_cast<int>(frames.size()), graphs_of(cost), overhead_of(cost)});
    }
  }
  std::ranges::stable_sort(split, std::greater(), &SplitFunction::lost_us);
  return split;
}

std::vector<OperatorCost> hook_costs(const ProfileView& view) {
  CostsByName totals;
  for (const HookTime& hook : view.profile().hooks) {
    add_cost(totals, {hook.name.str(), "", static_cast<double>(hook.calls), hook.total});
  }
  if (!totals.empty()) {
    return per_step_by_cost(view, totals);
  }
  // Without spans of their own, hooks are known by the frames that were compiled for them.
  for (const ProfiledStep& step : view.profile().steps) {
    for (const FrameTimes& frame : step.frames) {
      if (const Compile* hook = view.is_hook(frame.id) ? view.compile(frame.id) : nullptr) {
        add_cost(totals, {view.names().function(*hook).function.str(), "",
                          is_resume_name(hook->function.function) ? 0.0 : frame.calls,
                          frame.guards + frame.glue + frame.tail + frame.eager +
                              frame.forward.wrappers + frame.forward.graph});
      }
    }
  }
  return per_step_by_cost(view, totals);
}

std::vector<OperatorCost> operator_costs(const ProfileView& view, bool in_graphs) {
  CostsByName totals;
  for (const OperatorTime& time : view.profile().operators) {
    if (time.is_in_graph == in_graphs) {
      add_cost(totals, {time.name.str(), module_of(view, time), static_cast<double>(time.calls),
                        time.total});
    }
  }
  return per_step_by_cost(view, totals);
}

std::optional<SubclassCost> subclass_cost(const ProfileView& view) {
  SubclassCost cost;
  std::vector<CompileId> takers;
  std::map<std::optional<int>, std::int64_t> tensors_by_frame;
  for (const auto& [id, calls] : view.calls()) {
    const Compile* compile = calls > 0 ? view.compile(id) : nullptr;
    std::int64_t tensors = 0;
    for (std::size_t i = 0; compile != nullptr && i < compile->inputs.size(); ++i) {
      if (const SharedText& subclass = compile->inputs[i].facts->subclass; !subclass.empty()) {
        add_once(cost.names, after_last(subclass, "."));
        ++tensors;
      }
    }
    if (tensors > 0) {
      takers.push_back(id);
      cost.tensors += tensors - std::exchange(tensors_by_frame[id.frame], tensors);
    }
  }
  if (takers.empty()) {
    return std::nullopt;
  }
  cost.guards = {view.per_step(any_of(takers), &FrameTimes::guards), Bound::kAtMost};
  if (view.profile().has_recorder_spans) {
    cost.wrappers = {view.per_step(any_of(takers),
                                   [](const FrameTimes& frame) {
                                     return frame.forward.wrappers + frame.backward.wrappers;
                                   }),
                     Bound::kAtMost};
  }
  // PyTorch's profiler may have no span for __torch_dispatch__, and then zero says nothing.
  const Spread accumulation = view.per_step(&ProfiledStep::subclass_accumulation);
  cost.accumulation = accumulation.median > 0
                          ? Measure{accumulation}
                          : Measure{view.per_step(&ProfiledStep::accumulation), Bound::kAtMost};
  if (const Spread optimizer = view.per_step(&ProfiledStep::subclass_optimizer);
      optimizer.median > 0) {
    cost.optimizer.us = optimizer;
  }
  return cost;
}

}  // namespace compilescope
