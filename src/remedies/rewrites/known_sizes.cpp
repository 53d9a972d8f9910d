// A size that is held in a tensor, read while Dynamo traces if no input of the graph goes into it.
// That covers arithmetic on positions which python_sizes.cpp cannot follow across functions.

#include <fmt/format.h>

#include <algorithm>

#include "remedies/rewriting/draft.h"
#include "remedies/rewriting/splices.h"

namespace compilescope::rewrites {
namespace {

// A count of elements, or their extremum, is surely data.
bool may_come_from_sizes(const Node& code) {
  const Node value = resolved(code);
  return std::ranges::all_of(operations_in(value),
                             [](const Operation& operation) {
                               return !operation.reduces() ||
                                      operation_of(resolved(operation.subject)).effect ==
                                          Effect::kCreation;
                             }) &&
         std::ranges::all_of(variables_in(value), [&](const Node& variable) {
           return variable == value || may_come_from_sizes(variable);
         });
}

std::optional<Draft> draft_known_sizes(const Site& site) {
  if (!site.has_break({BreakKind::kScalarRead, BreakKind::kDataDependentShape}) ||
      !site.statement.is_any({"expression_statement", "return_statement"})) {
    return std::nullopt;
  }
  Splices splices;
  for (const Operation& call : operations_in(site.statement)) {
    if (!takes_sizes(call) || call.is_any({"chunk", "narrow", "pad", "split", "topk"})) {
      continue;
    }
    for (const syntax::Argument& size : syntax::call_of(call.node).arguments) {
      const bool is_operand =
          call.is_torchs && call.name == "reshape" && bare(size.value) == call.subject;
      if (size.keyword.empty() && size.stars.empty() && !is_operand && is_tensor(size.value) &&
          may_come_from_sizes(size.value)) {
        splices.push_back(
            replacing(size.value, fmt::format("_known_size({})", text_of(size.value))));
      }
    }
  }
  if (splices.empty()) {
    return std::nullopt;
  }
  return Draft{.summary = "Read the size while Dynamo traces, if it is computed from constants.",
               .why_safe =
                   "Each compile checks that no input, random number or change in place "
                   "goes into the size, and otherwise passes the tensor on as before.",
               .splices = splices,
               .helpers = {"known_size"}};
}

}  // namespace

Remedy known_sizes() {
  return for_breaks("known-sizes", draft_known_sizes, Preference::kOtherRewrite);
}

}  // namespace compilescope::rewrites
