// A break inside a loop leaves its whole function eager. In a function of its own, the loop's body
// is no loop to Dynamo, which then compiles all but the one statement.
// Only without `break` or `return` in the loop.

#include <fmt/format.h>

#include <algorithm>

#include "base/containers.h"
#include "base/strings.h"
#include "remedies/rewriting/draft.h"
#include "remedies/rewriting/splices.h"

namespace compilescope::rewrites {
namespace {

// What means something else, or nothing, in a function within a function.
bool needs_its_function(const Node& body) {
  bool is_so = contains_any(body.text(), {"super()", "locals()"});
  body.walk([&](const Node& node) {
    is_so = is_so || node.is_any({"return_statement", "break_statement", "yield", "await", "lambda",
                                  "function_definition", "delete_statement", "import_statement",
                                  "import_from_statement"});
    return !is_so;
  });
  return is_so;
}

// The variables that one round hands to the next, or to later code. Empty if one may be unbound.
std::optional<std::vector<std::string>> carried_by(const Node& loop) {
  const Node body = loop.field("body");
  const auto is_own = [&](const Node& name) { return is_scratch_in(name.text(), {loop}); };
  std::vector<std::string> carried;
  for (const Node& name : body.find_all("identifier")) {
    if (!has(writes_of(name.text(), statement_of(name)), name) ||
        name.enclosing({"for_in_clause"})) {
      continue;
    }
    // One that is unbound when the loop starts, and that no later code reads, is set in each round.
    const auto is_in_body = [&](const Node& read) {
      return lies_in(read, body) && is_bound_before(name.text(), statement_of(read));
    };
    if (is_own(name) || !writes_of(name.text(), loop.field("left")).empty()) {
      continue;
    }
    if (is_bound_before(name.text(), loop)) {
      add_once(carried, name.text());
    } else if (!std::ranges::all_of(reads_of(name.text(), function_of(loop)), is_in_body)) {
      return std::nullopt;
    }
  }
  const Node function = function_of(loop);
  const bool shares_names = !function.find_all("global_statement").empty() ||
                            !function.find_all("nonlocal_statement").empty() ||
                            function.find_all("function_definition").size() > 1 ||
                            !function.find_all("lambda").empty();
  return !shares_names && std::ranges::all_of(variables_in(loop.field("left")), is_own)
             ? std::optional(carried)
             : std::nullopt;
}

std::optional<Draft> draft_loop_body(const Site& site) {
  const std::initializer_list<std::string_view> scopes{
      "for_statement", "while_statement", "try_statement", "with_statement", "function_definition"};
  const Node loop = site.statement.enclosing(scopes);
  const Node body = loop.field("body");
  if (site.finding.eager_functions.empty() || !loop.is("for_statement") ||
      loop.field("alternative") || !loop.text().starts_with("for") ||
      !loop.enclosing(scopes).is("function_definition") || body.first_line() == loop.first_line() ||
      needs_its_function(body)) {
    return std::nullopt;
  }
  const std::optional<std::vector<std::string>> carried = carried_by(loop);
  if (!carried) {
    return std::nullopt;
  }
  const Node function = function_of(loop);
  const std::string name = unused_name(function, "loop_body");
  const std::string state = carried->empty() ? "None" : join(*carried, ", ");
  const Node left = loop.field("left");
  const std::string first = carried->size() == 1 ? state : unused_name(function, "carried");
  const std::string item = left.is("identifier") ? text_of(left) : unused_name(function, "item");
  const std::string_view line = site.file.line(body.first_child().first_line());
  const std::string deeper(
      line.substr(indent_of(site.file.line(loop.first_line())),
                  indent_of(line) - indent_of(site.file.line(loop.first_line()))));

  std::string head = fmt::format("def {}({}, {})", name, first, item);
  Draft draft{
      .summary =
          "Make the loop's body a function, so that only this statement stays out of the graph.",
      .why_safe =
          "The same statements run in the same order, and each round gets the "
          "variables that the last one left.",
      .splices = {{loop.begin(), loop.field("right").end(), head}},
      .effects = {"The graph break remains, once in each round."}};
  std::vector<std::string> unpacking;
  if (carried->size() > 1) {
    unpacking.push_back(fmt::format("{} = {}", state, first));
  }
  if (!left.is("identifier")) {
    unpacking.push_back(fmt::format("{} = {}", text_of(left), item));
  }
  if (!unpacking.empty()) {
    draft.splices.push_back(putting_before(body.first_child(), join(unpacking, "\n")));
  }
  for (const Node& jump : body.find_all("continue_statement")) {
    if (jump.enclosing({"for_statement", "while_statement"}) == loop) {
      draft.splices.push_back(replacing(jump, "return " + state));
    }
  }
  const std::string call =
      fmt::format("functools.reduce({}, {}, {})", name, operand(text_of(loop.field("right"))),
                  carried->size() > 1 ? "(" + state + ")" : state);
  draft.splices.push_back(putting_after(loop, site.file,
                                        fmt::format("{}return {}\n\n{}{}", deeper, state,
                                                    carried->empty() ? "" : state + " = ", call)));
  return draft;
}

}  // namespace

Remedy loop_body() {
  return for_breaks("loop-body", draft_loop_body, Preference::kFair, Round::kBoundaries);
}

}  // namespace compilescope::rewrites
