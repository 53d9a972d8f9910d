// A branch between layers, as torch.cond, which runs only the side that is taken.
// Only if the layers have no state, hooks or dropout.

#include <fmt/format.h>

#include <algorithm>

#include "base/containers.h"
#include "base/strings.h"
#include "remedies/rewriting/branch.h"
#include "remedies/rewriting/layers.h"
#include "remedies/rewriting/splices.h"

namespace compilescope::rewrites {
namespace {

constexpr TorchRelease kCondTrains{2, 8};

std::string tuple_of(const std::vector<std::string>& items) {
  return items.size() == 1 ? fmt::format("({},)", items.front()) : join(items, ", ");
}

// The results that a side reads, or leaves as they were. A function has to be given those.
std::vector<std::string> operands_of(const Branch& branch) {
  std::vector<std::string> operands;
  for (const Steps* side : {&branch.step.if_true, &branch.step.if_false}) {
    std::vector<std::string_view> assigned;
    for (const Step& step : *side) {
      for (const Step& other : *side) {
        if (!has(assigned, other.target) && !reads_of(other.target, step.value).empty()) {
          add_once(operands, other.target);
        }
      }
      assigned.push_back(step.target);
    }
    for (const std::string_view result : branch.results) {
      if (!has(assigned, result)) {
        add_once(operands, result);
      }
    }
  }
  return operands;
}

std::string side_function(const std::string& name, const Steps& steps, const Branch& branch) {
  std::vector<std::string> lines;
  std::vector<std::string> results(branch.results.begin(), branch.results.end());
  for (const Step& step : steps) {
    if (step.target == kReturned) {
      results = {text_of(step.value)};
    } else {
      lines.push_back(fmt::format("{} = {}", step.target, text_of(step.value)));
    }
  }
  lines.push_back("return " + tuple_of(results));
  return fmt::format("def {}({}):\n{}\n", name, join(operands_of(branch), ", "),
                     indented(join(lines, "\n")));
}

std::string cond_code(const Branch& branch, const std::string& truth) {
  const Node function = function_of(branch.statements.front());
  const std::string if_true = unused_name(function, "if_true");
  const std::string if_false = unused_name(function, "if_false");
  std::vector<std::string> arguments{truth, if_true, if_false};
  std::ranges::copy(operands_of(branch), std::back_inserter(arguments));
  const std::string call = fmt::format("_run_one_side({})", join(arguments, ", "));
  return fmt::format(
      "{}\n{}\n{}", side_function(if_true, branch.step.if_true, branch),
      side_function(if_false, branch.step.if_false, branch),
      has(branch.results, kReturned)
          ? fmt::format("return {}[0]", call)
          : fmt::format("{} = {}", tuple_of({branch.results.begin(), branch.results.end()}), call));
}

bool fits_cond(const Branch& branch) {
  const auto is_plain = [](const Step& step) {
    return step.value && step.operation == "=" && syntax::is_identifier(step.target) &&
           !bare(step.value).is_any({"none", "tuple", "expression_list"}) &&
           !is_numeral(step.value) && step.value.find_all("named_expression").empty();
  };
  const auto is_bound = [&](const std::string& name) {
    return is_bound_before(name, branch.statements.front());
  };
  return !branch.misfit && !branch.results.empty() && !relies_on_aliasing(branch) &&
         std::ranges::all_of(branch.step.if_true, is_plain) &&
         std::ranges::all_of(branch.step.if_false, is_plain) &&
         std::ranges::all_of(operands_of(branch), is_bound);
}

std::optional<Draft> draft_cond_branch(const Site& site) {
  const std::optional<Branch> branch = branch_at(site);
  const std::optional<Test> test =
      branch ? test_of({branch->step.condition}, site.facts()) : std::nullopt;
  if (!branch || !test || !test->guard.empty() || !fits_cond(*branch) ||
      site.clues.release().value_or(kCondTrains) < kCondTrains) {
    return std::nullopt;
  }
  Draft draft{.summary = "Branch inside the graph, with torch.cond.",
              .why_safe =
                  "Only the side that is taken runs, as before. Its layers keep no state "
                  "and draw no random numbers, so the backward pass may run them again.",
              .splices = {branch->replaced_by(cond_code(*branch, test->holds))},
              .helpers = {"run_one_side"},
              .effects = {"Compiled code raises if the two sides give different dtypes."}};
  bool has_layers = false;
  const Steps whole{branch->step};
  for (const Step* step : assignments_of(whole)) {
    // Both sides are traced, so neither may fail for a shape.
    if (std::ranges::any_of(operations_in(step->value),
                            [&](const Operation& operation) {
                              has_layers = has_layers || operation.effect == Effect::kUnknown;
                              return operation.effect == Effect::kUnknown &&
                                     !vouch_for_layer(site, operation.node, Demand::kRepeatable,
                                                      draft);
                            }) ||
        hazard_in(step->value, test->always_run, site.facts())) {
      return std::nullopt;
    }
  }
  if (!has_layers) {
    return std::nullopt;
  }
  account_for_zero_gradients(site, draft);
  if (const std::optional<Splice> flipped = flipped_test(*branch, site.facts())) {
    draft.old_other_side = {*flipped};
    draft.new_other_side = {branch->replaced_by(cond_code(*branch, test->fails))};
  }
  return draft;
}

}  // namespace

Remedy cond_branch() {
  return for_breaks("cond-branch", draft_cond_branch, Preference::kOtherRewrite);
}

}  // namespace compilescope::rewrites
