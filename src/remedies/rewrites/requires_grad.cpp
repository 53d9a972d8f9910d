// `hidden.requires_grad = True` on an intermediate, as models do for gradient checkpointing.
// It becomes a product with a 1 that requires grad, if nothing reads its `.grad` (torch 2.11 on).

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "remedies/rewriting/draft.h"

namespace compilescope::rewrites {
namespace {

constexpr TorchRelease kLiftsConstantLeaves{2, 11};

Node tensor_made_a_leaf(const Node& statement) {
  const Node code = expression_of(statement);
  const Operation call = operation_of(code);
  if (call.name == "requires_grad_" &&
      (call.arguments.empty() || call.arguments[0].value.is("true"))) {
    return call.subject;
  }
  const Node target = code.field("left");
  return code.is("assignment") && target.field("attribute").text() == "requires_grad" &&
                 code.field("right").is("true")
             ? target.field("object")
             : Node();
}

std::optional<Draft> draft_requires_grad(const Site& site) {
  const Node tensor = tensor_made_a_leaf(site.statement);
  if (!tensor.is("identifier") ||
      site.clues.release().value_or(kLiftsConstantLeaves) < kLiftsConstantLeaves) {
    return std::nullopt;
  }
  // Only an object that the function has made is sure not to be the caller's too.
  const Node made = bare(value_of(tensor));
  const Effect effect = operation_of(made).effect;
  const bool is_own =
      made.is_any({"subscript", "binary_operator"})
          ? is_tensor(made) || contains(made.text(), "None")
          : operation_of(made).is_any({"detach", "unsqueeze", "view", "transpose"}) ||
                (effect != Effect::kUnknown && effect != Effect::kView);
  const Node function = function_of(tensor);
  const auto hands_it_on = [&](const Node& read) {
    const Node outer = read.parent();
    return !lies_in(read, site.statement) && binding_of(read) == binding_of(tensor) &&
           outer.is_any(
               {"return_statement", "expression_list", "tuple", "list", "pair", "assignment"});
  };
  if (!is_own || contains_any(function.text(), {".grad", ".is_leaf", "register_hook"}) ||
      std::ranges::any_of(reads_of(tensor.text(), function), hands_it_on)) {
    return refusal(fmt::format("other code may hold {} and read its gradient", site.quoted(tensor)),
                   "whether it can be made a leaf before the compiled code is called");
  }
  return Draft{.summary = "Make the tensor require grad by multiplying it by a 1 that does.",
               .why_safe =
                   "The product has the same values and requires grad too. The tensor is the "
                   "function's own, and nothing there reads its gradient.",
               .splices = {replacing(site.statement,
                                     fmt::format("{0} = _requiring_grad({0})", tensor.text()))},
               .helpers = {"requiring_grad"}};
}

}  // namespace

Remedy requires_grad() {
  return for_breaks("requires-grad", draft_requires_grad);
}

}  // namespace compilescope::rewrites
