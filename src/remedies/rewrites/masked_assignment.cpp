// `x[mask] = f(y[mask])`, computed for all elements and selected with torch.where.
// Only if `f` is elementwise.

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "remedies/rewriting/draft.h"
#include "remedies/rewriting/splices.h"

namespace compilescope::rewrites {
namespace {

// Whether each element of the result depends on one element of each selection, and on numbers.
bool is_elementwise(const Node& code, const Node& mask, const JobFacts& facts,
                    Splices& selections) {
  const Node node = bare(code);
  const auto is_so = [&](const Node& part) {
    return is_elementwise(part, mask, facts, selections);
  };
  if (is_number(node, facts)) {
    return true;
  }
  if (node.is("subscript")) {
    selections.push_back(
        replacing(node, fmt::format("_at({}, {})", text_of(node.field("value")), text_of(mask))));
    return indices_of(node).size() == 1 && node.field("subscript").text() == mask.text() &&
           !effect_in(node);
  }
  if (node.is_any({"binary_operator", "unary_operator", "comparison_operator"})) {
    return operator_of(node) != "@" && std::ranges::all_of(node.children(), is_so) &&
           ((operator_of(node) != "//" && operator_of(node) != "%") ||
            is_number(node.field("right"), facts));
  }
  const Operation operation = operation_of(node);
  if (operation.is_any({"to", "float", "half", "double", "detach"}) && !operation.is_pythons) {
    return is_so(operation.subject);
  }
  return operation.effect == Effect::kElementwise && is_so(operation.subject) &&
         std::ranges::all_of(operation.arguments, is_so, &syntax::Argument::value);
}

std::optional<Draft> draft_masked_assignment(const Site& site) {
  const Node code = expression_of(site.statement);
  const Node target = code.field("left");
  const Node mask = target.field("subscript");
  if (site.finding.break_kind != BreakKind::kDataDependentShape || indices_of(target).size() != 1 ||
      mask.is_any({"slice", "tuple"}) || effect_in(target)) {
    return std::nullopt;
  }
  const Node value = code.field("right");
  Splices selections;
  if (!is_elementwise(value, mask, site.facts(), selections)) {
    return refusal(
        fmt::format("{} may depend on which or how many elements are selected", site.quoted(value)),
        "whether it can be computed for all of them, so that torch.where can select");
  }
  const std::string tensor = text_of(target.field("value"));
  std::string values = text_of(value, selections);
  if (code.is("augmented_assignment")) {
    std::string_view sign = operator_of(code);
    consume_suffix(sign, "=");
    if (sign == "@" || ((sign == "//" || sign == "%") && !is_number(value, site.facts()))) {
      return std::nullopt;
    }
    values = fmt::format("_at({}, {}) {} {}", tensor, text_of(mask), sign, operand(values));
  } else if (selections.empty()) {
    return std::nullopt;
  }
  return Draft{.summary = "Compute the values for all elements, and select with torch.where.",
               .why_safe =
                   "Each value depends only on elements at its own place. Those outside the mask "
                   "keep their values, and pass no gradient back through the new ones.",
               .splices = {replacing(
                   code, fmt::format("_assign_at({}, {}, {})", tensor, text_of(mask), values))},
               .helpers = {"assign_at"}};
}

}  // namespace

Remedy masked_assignment() {
  return for_breaks("masked-assignment", draft_masked_assignment);
}

}  // namespace compilescope::rewrites
