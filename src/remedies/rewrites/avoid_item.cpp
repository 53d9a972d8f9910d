// An .item() whose value only feeds tensors.

#include <fmt/format.h>

#include "remedies/rewriting/draft.h"
#include "remedies/rewriting/number_uses.h"
#include "remedies/rewriting/splices.h"

namespace compilescope::rewrites {
namespace {

std::optional<Draft> draft_avoid_item(const Site& site) {
  if (site.finding.break_kind != BreakKind::kScalarRead ||
      !site.statement.is_any({"expression_statement", "return_statement"})) {
    return std::nullopt;
  }
  Draft draft{.summary = "Keep the value in a tensor.",
              .why_safe =
                  "The number only goes into arithmetic with tensors, where a detached "
                  "tensor without dimensions does the same, up to rounding."};
  for (const Operation& read : operations_in(site.statement)) {
    const bool is_float = read.is_pythons && read.name == "float" && is_tensor(read.subject);
    if (read.name != "item" && !is_float) {
      if (converts_elements(read)) {
        return std::nullopt;
      }
      continue;
    }
    const NumberUses uses = uses_of_number({read.node}, true, site.facts());
    if (uses.needs_python) {
      return refusal(
          fmt::format("Python needs the number itself for {}", site.quoted(uses.needs_python)),
          "whether a tensor or a fixed bound will do instead of the number");
    }
    if (uses.escapes) {
      draft.assume(fmt::format("Code that gets the value from {} takes a tensor for a number.",
                               site.quoted(uses.escapes)));
    }
    if (uses.divisor) {
      draft.assume(fmt::format("{} never divides by zero, which no longer raises.",
                               site.quoted(uses.divisor)));
    }
    std::string tensor = text_of(read.subject);
    tensor = is_float ? operand(tensor) + ".float()" : tensor;
    const bool is_plain = !uses.is_computed_with && !is_boolean_tensor(read.subject) &&
                          has_no_dimension(read.subject, site.facts());
    draft.splices.push_back(replacing(read.node, is_plain ? operand(tensor) + ".detach()"
                                                          : fmt::format("_as_number({})", tensor)));
    if (!is_plain) {
      draft.helpers = {"as_number"};
    }
  }
  return draft.splices.empty() ? std::nullopt : std::optional(draft);
}

}  // namespace

Remedy avoid_item() {
  return for_breaks("avoid-item", draft_avoid_item);
}

}  // namespace compilescope::rewrites
