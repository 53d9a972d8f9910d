// A branch that only assigns tensors: both sides are computed, and torch.where selects.
// Only if neither side can raise, keep state or draw. No gradient goes through the unused side.

#include <fmt/format.h>

#include <algorithm>

#include "base/containers.h"
#include "base/strings.h"
#include "read/messages/break_kind.h"
#include "remedies/break_source.h"
#include "remedies/rewriting/branch.h"
#include "remedies/rewriting/layers.h"
#include "remedies/rewriting/selection.h"

namespace compilescope::rewrites {
namespace {

constexpr const char* kWhetherBothMayRun =
    "whether both sides may run for every input, so that torch.where can select, or else move the "
    "branch out of the compiled code";

// `x += 1` changes a tensor that others may hold, unless the function has just made it.
bool changes_shared_tensor(const Step& step, const Branch& branch) {
  const Node function = function_of(step.value);
  const auto is_fresh = [](const Node& write) {
    const Node value = bare(write.parent().field("right"));
    const Effect effect = operation_of(value).effect;
    return write.parent().is("augmented_assignment") || value.is("binary_operator") ||
           (effect != Effect::kUnknown && effect != Effect::kView && is_tensor(value));
  };
  const auto is_handed_on = [&](const Node& read) {
    return read.end() <= branch.statements.front().begin() && !ignores_elements(read) &&
           !read.parent().is_any(
               {"augmented_assignment", "binary_operator", "comparison_operator"}) &&
           !operation_of(read.parent().parent()).reduces();
  };
  const Nodes writes = writes_of(step.target, function);
  return step.operation != "=" &&
         (!syntax::is_identifier(step.target) || parameter_of(writes.front()) ||
          !std::ranges::all_of(writes, is_fresh) ||
          std::ranges::any_of(reads_of(step.target, function), is_handed_on));
}

std::optional<Draft> obstacle_in(const Site& site, const Branch& branch, const Nodes& tested) {
  // The gradient of such a tensor could not be held back.
  const auto opens_a_container = [&](const Node& lookup) {
    const Node whole = lookup.field("value");
    return !was_seen_as_tensor(whole, site.facts()) && !is_tensor(whole) &&
           !is_shape(whole, site.facts()) && indices_of(lookup).size() == 1 &&
           !lookup.field("subscript").is("none");
  };
  const Steps whole{branch.step};
  for (const Step* step : assignments_of(whole)) {
    if (const Node effect = effect_in(step->value)) {
      return refusal(fmt::format("{} may keep state or draw random numbers", site.quoted(effect)),
                     kWhetherBothMayRun);
    }
    if (const Node hazard = hazard_in(step->value, tested, site.facts())) {
      return refusal(
          fmt::format("{} may raise for an input that takes the other side", site.quoted(hazard)),
          kWhetherBothMayRun);
    }
    if (std::ranges::any_of(step->value.find_all("subscript"), opens_a_container)) {
      return refusal(fmt::format("{} may take a tensor out of a list", site.quoted(step->value)),
                     "whether that can be done before the branch, so that torch.where can select");
    }
    if (changes_shared_tensor(*step, branch)) {
      return refusal(fmt::format("{} works in place", site.quoted(statement_of(step->value))),
                     "whether a new tensor will do, so that torch.where can select");
    }
    if (has(branch.results, step->target) && step->operation == "=" &&
        (is_number(step->value, site.facts()) ||
         bare(step->value).is_any({"none", "true", "false", "string"}))) {
      return refusal(fmt::format("one side gives {}, which is no tensor", site.quoted(step->value)),
                     "whether later code can take a tensor there, so that torch.where can select");
    }
  }
  if (relies_on_aliasing(branch)) {
    return refusal("the result may be another name of a tensor, and is later changed in place",
                   "whether a copy will do, so that torch.where can select");
  }
  return std::nullopt;
}

std::optional<Draft> draft_select_branch(const Site& site) {
  const std::optional<Branch> branch = branch_at(site);
  if (!branch || only_logs(site.statement) || only_checks(site.statement) ||
      (site.message != nullptr && tests_a_symbolic_number(*site.message))) {
    return std::nullopt;
  }
  if (branch->misfit) {
    return refusal(
        fmt::format("{} {}", site.quoted(branch->misfit),
                    branch->misfit.text() == "return" ? "skips the rest of the function"
                                                      : "does more than assign a tensor"),
        "whether the work can be done for every input, with its result masked, or else "
        "move the branch out of the compiled code");
  }
  const auto [code, tested] = selection_for(site, *branch);
  if (std::optional<Draft> obstacle = obstacle_in(site, *branch, tested)) {
    return obstacle;
  }
  if (code.empty() || branch->results.empty()) {
    return std::nullopt;
  }
  Draft draft{.summary = "Compute both sides, and select with torch.where.",
              .why_safe =
                  "Both sides only compute tensors, and neither can raise for an input that takes "
                  "the other. The unused side passes no gradient back, and sides that differ in "
                  "shape or dtype are still told apart in Python.",
              .splices = {branch->replaced_by(code)},
              .helpers = {"select"}};
  if (contains(code, "_used_if(")) {
    draft.helpers.emplace_back("used_if");
  }
  if (may_leave_gradient_unused(*branch, site.facts())) {
    account_for_zero_gradients(site, draft);
  }
  if (const std::optional<Splice> flipped = flipped_test(*branch, site.facts())) {
    draft.old_other_side = {*flipped};
    draft.new_other_side = {branch->replaced_by(selection_for(site, *branch, true).code)};
  }
  return draft;
}

}  // namespace

Remedy select_branch() {
  return for_breaks("select-branch", draft_select_branch);
}

}  // namespace compilescope::rewrites
