// `if mask.all(): mask = None`, where the mask itself would do what None does.
// Only if every use in the file treats such a mask as None.

#include <fmt/format.h>

#include <algorithm>

#include "remedies/rewriting/conditions.h"
#include "remedies/rewriting/draft.h"
#include "remedies/rewriting/mask_flow.h"
#include "remedies/rewriting/splices.h"

namespace compilescope::rewrites {
namespace {

// What a test says of every element of one variable.
struct Uniformity {
  Node mask;
  Fill fill = Fill::kUnknown;
  bool is_exact = true;  // `mask.all()` also holds for a mask of twos.
};

Uniformity uniformity_by(const Clause& clause) {
  Operation reduction = operation_of(clause.node);
  if (reduction.name == "item" || (reduction.is_pythons && reduction.name == "bool")) {
    reduction = operation_of(reduction.subject);
  }
  if (reduction.name != (clause.is_negated ? "any" : "all") || !reduction.arguments.empty() ||
      reduction.is_pythons) {
    return {};
  }
  const Node elements = reduction.subject;
  if (elements.is("identifier")) {
    return {elements, clause.is_negated ? Fill::kZero : Fill::kOne,
            clause.is_negated || is_boolean_tensor(elements)};
  }
  const Nodes sides = elements.children();
  if (sides.empty() || !sides.front().is("identifier")) {
    return {};
  }
  if (operator_of(elements) == "~") {
    return {sides.front(), clause.is_negated ? Fill::kOne : Fill::kZero};
  }
  const std::string_view value = sides.back().text();
  const std::string_view sign = operator_of(elements);
  if (sign == (clause.is_negated ? "!=" : "==") && (value == "0" || value == "1")) {
    return {sides.front(), value == "1" ? Fill::kOne : Fill::kZero};
  }
  return sign == (clause.is_negated ? "==" : "!=") && value == "0"
             ? Uniformity{sides.front(), Fill::kOne, false}
             : Uniformity();
}

// Whether all that the branch does is to put None in the mask's place.
bool only_drops(const Node& branch, const Node& mask) {
  const Nodes body = branch.field("consequence").children();
  if (!branch.is("if_statement") || branch.field("alternative") || body.size() != 1) {
    return false;
  }
  const Node code = expression_of(body.front());
  const Nodes later = statements_after(branch);
  return (code.is("assignment") && code.field("left").text() == mask.text() &&
          code.field("right").is("none")) ||
         (body.front().text() == "return None" && !later.empty() &&
          later.front().is("return_statement") &&
          later.front().first_child().text() == mask.text());
}

std::optional<Draft> draft_mask_shortcut(const Site& site) {
  const Node& branch = site.statement;
  const std::vector<Clause> clauses = conjuncts_of({branch.field("condition")});
  const Uniformity uniform = uniformity_by(clauses.back());
  if (!uniform.mask || !only_drops(branch, uniform.mask)) {
    return std::nullopt;
  }
  const std::string_view mask = uniform.mask.text();
  std::string guards;
  for (std::size_t i = 0; i + 1 < clauses.size(); ++i) {
    guards += clauses[i].text() + " and ";
  }
  Draft draft{.summary = "Leave the shortcut out of compiled code, and keep the mask.",
              .why_safe =
                  "The shortcut is only taken for a mask that hides nothing, and all that "
                  "the file does with such a mask leaves its tensors as None would."};
  if (uniform.is_exact) {
    draft.splices = {false_while_compiling(branch.field("condition"))};
  } else {
    // The old code took a mask of halves for one of ones.
    const std::optional<Test> test = test_of(clauses.back(), site.facts());
    if (!test) {
      return std::nullopt;
    }
    draft.splices = {
        {branch.begin(), branch.begin(),
         fmt::format("if {0}{1}:\n    {2} = torch.where({3}, torch.ones_like({2}), {2})\nel",
                     guards, kIsCompiling, mask, test->holds)}};
  }
  draft.old_other_side = {
      putting_before(branch, fmt::format("if {0}True:\n    {1} = torch.{2}_like({1})", guards, mask,
                                         uniform.fill == Fill::kOne ? "ones" : "zeros"))};
  draft.new_other_side = draft.old_other_side;
  draft.new_other_side.push_back(draft.splices.front());
  if (const Node use = use_that_tells(mask, branch, uniform.fill, site.facts())) {
    draft.why_safe = "The shortcut is only taken for a mask that hides nothing.";
    draft.assume(fmt::format("{} on line {} treats a mask that hides nothing as it treats None.",
                             site.quoted(use), use.first_line()));
  }
  return draft;
}

}  // namespace

Remedy mask_shortcut() {
  return for_breaks("mask-shortcut", draft_mask_shortcut);
}

}  // namespace compilescope::rewrites
