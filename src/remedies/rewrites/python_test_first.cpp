// `if x.any() and self.enabled`, where the flag would have spared the test of the tensor.
// Only if neither test changes anything.

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "remedies/rewriting/conditions.h"
#include "remedies/rewriting/draft.h"
#include "remedies/rewriting/splices.h"

namespace compilescope::rewrites {
namespace {

std::optional<Draft> draft_python_test_first(const Site& site) {
  const Node condition = bare(site.statement.field("condition"));
  if (site.finding.break_kind != BreakKind::kDataDependentBranch ||
      !condition.is("boolean_operator") || effect_in(condition)) {
    return std::nullopt;
  }
  const Node tensor = condition.field("left");
  const Node flag = condition.field("right");
  const auto is_setting = [](const Node& variable) {
    return variable.text().starts_with("self.") || parameter_of(variable);
  };
  // After a test for None, the flag may rely on it.
  if (!is_tensor(tensor) || tests_elements(flag) || !flag.find_all("call").empty() ||
      !flag.find_all("subscript").empty() || !std::ranges::all_of(variables_in(flag), is_setting)) {
    return std::nullopt;
  }
  return Draft{
      .summary = fmt::format("Test {} first, since it may decide alone.", site.quoted(flag)),
      .why_safe = "Neither test changes anything, so their order does not change the outcome.",
      .splices = {replacing(condition, fmt::format("{} {} {}", text_of(flag),
                                                   operator_of(condition), text_of(tensor)))}};
}

}  // namespace

Remedy python_test_first() {
  return for_breaks("python-test-first", draft_python_test_first, Preference::kOtherRewrite);
}

}  // namespace compilescope::rewrites
