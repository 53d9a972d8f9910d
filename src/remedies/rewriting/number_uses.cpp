#include "remedies/rewriting/number_uses.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/containers.h"

namespace compilescope::rewrites {
namespace {

using namespace std::string_view_literals;

class NumberFollower {
 public:
  NumberFollower(bool may_be_nan, const JobFacts& facts) : may_be_nan_(may_be_nan), facts_(facts) {}

  void follow(const Node& number) {
    const Node use = with_parentheses(number);
    const Node outer = use.parent();
    if (outer.is_any({"binary_operator", "unary_operator"})) {
      follow_arithmetic(use, outer);
    } else if (outer.is_any({"assignment", "augmented_assignment"})) {
      follow_assignment(use, outer);
    } else if (outer.is_any({"argument_list", "keyword_argument"})) {
      follow_argument(use, operation_of(outer.enclosing({"call"})));
    } else {
      const Node whole = outer.is("pair") ? outer.parent() : outer;
      const bool is_returned = outer.is("return_statement") ||
                               (whole.is_any({"expression_list", "tuple", "dictionary"}) &&
                                whole.parent().is("return_statement"));
      (is_returned ? uses.escapes : uses.needs_python) = statement_of(use);
    }
  }

  NumberUses uses;

 private:
  void follow_arithmetic(const Node& use, const Node& outer) {
    const bool is_right = outer.field("right") == use;
    const Node other = outer.field(is_right ? "left" : "right");
    const std::string_view sign = operator_of(outer);
    if (!has(std::array{"+"sv, "-"sv, "*"sv, "/"sv, "**"sv}, sign) ||
        other.is_any({"list", "tuple", "string"})) {
      uses.needs_python = statement_of(use);
    } else if (!gives_tensor(other) || is_followed(other)) {
      const bool is_padded = operator_of(bare(use)) == "+" || operation_of(use).name == "max";
      uses.divisor = sign == "/" && is_right && !is_padded ? outer : uses.divisor;
      uses.is_computed_with = true;
      follow(outer);
    }
  }

  void follow_assignment(const Node& use, const Node& assignment) {
    const Node target = assignment.field("left");
    if (target == use) {
      return;  // It is counted up, and its other reads are followed anyway.
    }
    const bool is_augmented = assignment.is("augmented_assignment");
    if (target.is("subscript") ? is_tensor(target.field("value"))
                               : is_augmented && is_tensor(target)) {
      return;
    }
    if (!is_variable(target) && !target.is("subscript")) {
      uses.needs_python = statement_of(use);
      return;
    }
    if (is_augmented || !target.is("identifier")) {
      uses.escapes = statement_of(use);
    }
    if (followed_.insert(target.text()).second) {
      for (const Node& read : reads_of(target.text(), function_of(use))) {
        // Another name for the same tensor would change with it.
        uses.escapes = changes_in_place(read) ? statement_of(read) : uses.escapes;
        follow(read);
      }
    }
  }

  void follow_argument(const Node& use, const Operation& call) {
    const bool is_first = call.subject == bare(use);
    if (call.is_pythons && call.is_any({"abs", "min", "max"}) && (is_first || !may_be_nan_)) {
      uses.is_computed_with = true;
      follow(call.node);
    } else if (call.name == "append") {
      uses.escapes = statement_of(use);
    } else if (is_first || call.is_pythons || !takes_either(use, call)) {
      uses.needs_python = statement_of(use);
    }
  }

  bool takes_either(const Node& use, const Operation& call) const {
    if (!call.is_any({"clamp", "clip"})) {
      return use.parent().field("name").text() != "alpha" &&
             call.is_any({"add", "clamp_max", "clamp_min", "div", "masked_fill", "mul", "pow",
                          "sub", "where"});
    }
    // Its bounds must be both tensors or both numbers.
    return std::ranges::all_of(call.arguments, [&](const syntax::Argument& bound) {
      return lies_in(use, bound.value) || is_followed(bound.value);
    });
  }

  // By the source, or by what the trial saw in a module: a tensor, or a layer of PyTorch's own.
  bool gives_tensor(const Node& code) const {
    const Node value = resolved(code);
    if (value.is_any({"binary_operator", "unary_operator"})) {
      return is_tensor(code) || std::ranges::any_of(value.children(), [&](const Node& side) {
               return gives_tensor(side);
             });
    }
    const ModuleAttribute* layer = attribute_of(value.field("function"), facts_);
    return is_tensor(code) || was_seen_as_tensor(value, facts_) ||
           (layer != nullptr && layer->has_parameters && layer->other_callees.empty());
  }

  bool is_followed(const Node& code) const {
    const Nodes variables = variables_in(code);
    return !variables.empty() && std::ranges::all_of(variables, [&](const Node& variable) {
      return followed_.contains(variable.text()) || is_number(variable, facts_);
    }) && std::ranges::any_of(variables, [&](const Node& variable) {
      return followed_.contains(variable.text());
    });
  }

  bool may_be_nan_;
  const JobFacts& facts_;
  std::set<std::string_view> followed_;
};

}  // namespace

NumberUses uses_of_number(const Nodes& reads, bool may_be_nan, const JobFacts& facts) {
  NumberFollower follower(may_be_nan, facts);
  for (const Node& read : reads) {
    follower.follow(read);
  }
  return follower.uses;
}

}  // namespace compilescope::rewrites
