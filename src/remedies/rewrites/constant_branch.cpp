// `if torch.rand([]) < rate`, where the rate alone decides: LayerDrop and stochastic depth.
// Only if the draw is uniform. It is still made.

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "remedies/rewriting/conditions.h"
#include "remedies/rewriting/draft.h"
#include "remedies/rewriting/splices.h"

namespace compilescope::rewrites {
namespace {

// All that a variable may hold, or else the expression. One is null if the source does not tell.
Nodes possible_values(const Node& code) {
  const Node value = resolved(code);
  if (!value.is("identifier") || parameter_of(value)) {
    return {value};
  }
  Nodes values;
  for (const Node& write : writes_of(value.text(), function_of(value))) {
    values.push_back(write.parent().is("assignment") ? bare(write.parent().field("right"))
                                                     : Node());
  }
  return values.empty() ? Nodes{value} : values;
}

// One number from [0, 1).
bool is_uniform(const Node& value) {
  const Operation call = operation_of(value);
  if (value.is("subscript") || call.name == "item") {
    return is_uniform(resolved(call.node ? call.subject : value.field("value")));
  }
  if (call.subject.text().ends_with("random") && !call.is_torchs) {
    const auto is = [&](std::size_t place, double bound) {
      return parse_double(call.argument(place, "").text()) == bound;
    };
    return call.name == "uniform" ? call.arguments.size() == 2 && is(0, 0) && is(1, 1)
                                  : call.is_any({"rand", "random"}) && call.arguments.empty();
  }
  const bool is_wide = !contains(value.text(), "dtype") || contains(value.text(), "float32");
  return is_wide && ((call.is_torchs && call.name == "rand") ||
                     (call.name == "uniform_" && call.arguments.empty()));
}

bool is_uniform_draw(const Node& code) {
  const auto is_changed = [](const Node& variable) {
    return std::ranges::any_of(reads_of(variable.text(), function_of(variable)), changes_in_place);
  };
  return std::ranges::none_of(variables_in(code), is_changed) &&
         std::ranges::all_of(possible_values(code), is_uniform);
}

// Those that a statement's condition makes, directly or through variables.
void add_comparisons(const Node& code, Nodes& comparisons) {
  for (const Node& value : possible_values(code)) {
    if (value.is("comparison_operator")) {
      comparisons.push_back(value);
    } else if (value.is_any({"boolean_operator", "not_operator", "conditional_expression"}) &&
               (lies_in(value, code) || value.end() <= code.begin())) {
      for (const Node& part : value.children()) {
        add_comparisons(part, comparisons);
      }
    }
  }
}

bool is_share_to_keep(const Node& rate, const JobFacts& facts) {
  if (const ModuleAttribute* seen = attribute_of(resolved(rate), facts)) {
    return !seen->numbers.empty() && std::ranges::min(seen->numbers) >= 1;
  }
  return operator_of(resolved(rate)) == "-" &&
         parse_double(resolved(rate).field("left").text()) == 1;
}

std::optional<Draft> decide_by_rate(const Site& site, const Node& comparison) {
  const Nodes sides = comparison.children();
  const std::string_view sign = operator_of(comparison);
  if (!(sign.starts_with('<') || sign.starts_with('>')) ||
      is_uniform_draw(sides[0]) == is_uniform_draw(sides[1])) {
    return std::nullopt;
  }
  const bool draws_first = is_uniform_draw(sides[0]);
  const Node draw = bare(sides[draws_first ? 0 : 1]);
  const Node rate = sides[draws_first ? 1 : 0];
  if (effect_in(rate) || is_tensor(rate) || !is_only_tested(comparison)) {
    return std::nullopt;
  }
  const bool asks_if_below = sign.starts_with('<') == draws_first;
  const bool keeps = is_share_to_keep(rate, site.facts());
  const bool is_true_if_decided = asks_if_below == keeps;
  const std::string first = fmt::format(
      "{} {}", text_of(rate),
      keeps ? (is_true_if_decided ? ">= 1" : "< 1") : (is_true_if_decided ? "<= 0" : "> 0"));
  std::string test;
  if (effect_in(draw)) {  // Both parts of a tuple are evaluated, so the draw is still made.
    test =
        fmt::format("{}(({}, {}))", is_true_if_decided ? "any" : "all", first, text_of(comparison));
  } else {
    test = fmt::format("{} {} {}", first, is_true_if_decided ? "or" : "and", text_of(comparison));
    const Node outer = comparison.parent();
    if (outer.is_any({"not_operator", "boolean_operator"}) &&
        operator_of(outer) != (is_true_if_decided ? "or" : "and")) {
      test = fmt::format("({})", test);
    }
  }
  Draft draft{
      .summary = fmt::format("Test {} first: where it is {}, the random number decides nothing.",
                             site.quoted(rate), keeps ? 1 : 0),
      .why_safe = fmt::format("The random number lies in [0, 1), so a rate of {} decides the "
                              "comparison. Any other rate is compared as before, and the number "
                              "is still drawn.",
                              keeps ? 1 : 0),
      .splices = {replacing(comparison, test)}};
  if (!keeps && sign.ends_with('=') == asks_if_below) {
    draft.effects = {
        "A draw of exactly 0, one in 16 million, no longer counts as within a rate of 0."};
  }
  if (contains(possible_values(draw).front().text(), "np.random")) {
    draft.effects.emplace_back("Compiled code draws NumPy's number from torch's generator.");
  }
  return draft;
}

std::optional<Draft> draft_constant_branch(const Site& site) {
  // `not tensor` outside a test counts as a builtin.
  if (!site.needs_elements() && !site.has_break({BreakKind::kBuiltin})) {
    return std::nullopt;
  }
  Nodes comparisons;
  const Node code = site.statement.field("condition")
                        ? site.statement.field("condition")
                        : expression_of(site.statement).field("right");
  add_comparisons(code, comparisons);
  for (const Node& comparison : comparisons) {
    if (std::optional<Draft> draft = decide_by_rate(site, comparison)) {
      return draft;
    }
  }
  return std::nullopt;
}

}  // namespace

Remedy constant_branch() {
  return for_breaks("constant-branch", draft_constant_branch);
}

}  // namespace compilescope::rewrites
