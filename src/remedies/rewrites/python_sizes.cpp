// Arithmetic on sizes that is done with tensors, done with Python numbers.
// Only if the result is used as a size alone.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "remedies/rewriting/conditions.h"
#include "remedies/rewriting/draft.h"
#include "remedies/rewriting/splices.h"

namespace compilescope::rewrites {
namespace {

struct Translation {
  std::string text;
  bool was_tensor = true;
  bool has_tensor = true;  // Somewhere within.
};

class SizeTranslator {
 public:
  explicit SizeTranslator(const JobFacts& facts) : facts_(facts) {}

  std::optional<Translation> translate(const Node& code) const {
    const Node node = bare(code);
    if (node.is("call")) {
      if (std::optional<Translation> call = translate_call(operation_of(node))) {
        return call;
      }
    } else if (node.is_any({"binary_operator", "unary_operator"})) {
      return translate_operator(node);
    } else if (const Node value = value_of(node); value && node.is("identifier")) {
      if (const std::optional<Translation> held = translate(value); held && held->was_tensor) {
        return Translation{std::string(node.text())};
      }
    }
    const auto reads_tensor = [](const Operation& one) {
      return one.effect == Effect::kConversion && is_tensor(one.subject);
    };
    return is_number(node, facts_) && std::ranges::none_of(operations_in(node), reads_tensor)
               ? std::optional(Translation{text_of(node), false, false})
               : std::nullopt;
  }

 private:
  std::optional<Translation> translate_operator(const Node& node) const {
    Translation whole{.was_tensor = false, .has_tensor = false};
    Splices parts;
    for (const Node& side : node.children()) {
      const std::optional<Translation> part = translate(side);
      if (!part || operator_of(node) == "@" || operator_of(node) == "~") {
        return std::nullopt;
      }
      if (part->has_tensor) {
        parts.push_back(replacing(side, operand(part->text)));
      }
      whole.was_tensor = whole.was_tensor || part->was_tensor;
      whole.has_tensor = whole.has_tensor || part->has_tensor;
    }
    whole.text = text_of(node, parts);
    return whole;
  }

  std::optional<Translation> translate_call(const Operation& call) const {
    const Operation inner = operation_of(call.subject);
    if (call.is_any({"prod", "sum", "max", "min"}) && call.arguments.empty() && !call.is_pythons &&
        inner.is_torchs && inner.is_any({"tensor", "as_tensor"}) &&
        is_shape(inner.subject, facts_)) {
      return Translation{fmt::format("{}{}({})", call.name == "prod" ? "math." : "", call.name,
                                     text_of(inner.subject))};
    }
    const std::optional<Translation> subject =
        call.subject ? translate(call.subject) : std::nullopt;
    if (!subject || (!subject->was_tensor && !call.is_torchs)) {
      return std::nullopt;
    }
    const std::string& text = subject->text;
    const std::string_view type = call.argument(0, "dtype").text();
    if (call.name == "item") {
      return Translation{text, false};
    }
    if (call.is_any({"int", "long", "float"}) ||
        (call.name == "to" &&
         (type == "torch.long" || type == "torch.int64" || type == "torch.int32"))) {
      return Translation{fmt::format("{}({})", call.name == "float" ? "float" : "int", text),
                         !call.is_pythons};
    }
    if (call.is_any({"tensor", "as_tensor"})) {
      return !type.empty() && !type.starts_with("torch.float") ? std::nullopt
                                                               : std::optional(Translation{text});
    }
    if (call.is_any({"ceil", "floor", "sqrt"}) && call.arguments.empty()) {
      return Translation{fmt::format("math.{}({})", call.name, text), !call.is_pythons};
    }
    return call.is_any({"div", "floor_divide"}) ? translate_division(call, text) : std::nullopt;
  }

  std::optional<Translation> translate_division(const Operation& call,
                                                const std::string& dividend) const {
    const std::optional<Translation> divisor = translate(call.argument(0, "other"));
    const std::string_view rounding = call.argument(1, "rounding_mode").text();
    if (!divisor || (!rounding.empty() && !call.argument(1, "rounding_mode").is("string"))) {
      return std::nullopt;
    }
    const bool rounds_down = call.name == "floor_divide" || rounding.find("floor") == 1;
    const std::string quotient = fmt::format("{} {} {}", operand(dividend),
                                             rounds_down ? "//" : "/", operand(divisor->text));
    return Translation{rounding.find("trunc") == 1 ? fmt::format("int({})", quotient) : quotient};
  }

  const JobFacts& facts_;
};

// Whether a Python number does there what a tensor without dimensions did.
bool takes_number(const Node& code) {
  Node outer = with_parentheses(code).parent();
  outer = outer.is_any({"tuple", "list", "keyword_argument"}) ? outer.parent() : outer;
  return outer.is("slice") ||
         (outer.is("argument_list") && takes_sizes(operation_of(outer.parent()))) ||
         (outer.is("comparison_operator") && is_only_tested(outer)) ||
         (outer.is("binary_operator") &&
          std::ranges::any_of(outer.children(), [&](const Node& side) {
            return bare(side) != code && is_tensor(side);
          }));
}

// Translates all that shares a variable with the first expression.
class SizeRewriter {
 public:
  explicit SizeRewriter(const JobFacts& facts) : translator_(facts) {}

  bool rewrite_around(Node code) {
    for (Node outer = code.parent(); outer && outer != statement_of(code); outer = outer.parent()) {
      code = translator_.translate(outer) ? bare(outer) : code;
    }
    const std::optional<Translation> translation = translator_.translate(code);
    if (!translation || !translation->has_tensor) {
      return false;
    }
    if (!done_.insert(code.begin()).second) {
      return true;
    }
    if (translation->text != text_of(code)) {
      const bool is_operand = code.parent().is_any({"binary_operator", "unary_operator"});
      splices.push_back(
          replacing(code, is_operand ? operand(translation->text) : translation->text));
    }
    const auto rewrite_source = [&](const Node& variable) {
      const std::optional<Translation> held = translator_.translate(variable);
      return !held || !held->was_tensor || rewrite_around(value_of(variable));
    };
    return std::ranges::all_of(variables_in(code), rewrite_source) &&
           (!translation->was_tensor || rewrite_users(code));
  }

  Splices splices;

 private:
  bool rewrite_users(const Node& code) {
    const Node outer = with_parentheses(code).parent();
    if (!outer.is("assignment") || !outer.field("left").is("identifier")) {
      return takes_number(code);
    }
    return std::ranges::all_of(
        reads_of(outer.field("left").text(), function_of(code)), [&](const Node& read) {
          const Node binding = binding_of(read);
          return binding == outer ? !changes_in_place(read) && rewrite_around(read)
                                  : binding || (read.end() <= outer.end() && !is_in_loop(outer));
        });
  }

  SizeTranslator translator_;
  std::set<std::size_t> done_;
};

std::optional<Draft> draft_python_sizes(const Site& site) {
  if (!site.needs_elements() && !site.has_break({BreakKind::kOther})) {
    return std::nullopt;
  }
  const SizeTranslator translator(site.facts());
  SizeRewriter rewriter(site.facts());
  bool is_sound = true;
  site.statement.walk([&](const Node& node) {
    const std::optional<Translation> translation = translator.translate(node);
    if (translation && translation->has_tensor && node.parent().field("left") != node) {
      is_sound = is_sound && rewriter.rewrite_around(bare(node));
      return false;
    }
    return !node.is("block");
  });
  if (!is_sound || rewriter.splices.empty()) {
    return std::nullopt;
  }
  return Draft{.summary = "Compute the size with Python numbers.",
               .why_safe =
                   "The tensors were made from sizes and constants alone, and serve only "
                   "where a number does the same. That is exact for sizes up to 2**24.",
               .splices = rewriter.splices};
}

}  // namespace

Remedy python_sizes() {
  return for_breaks("python-sizes", draft_python_sizes);
}

}  // namespace compilescope::rewrites
