// A check that raises, as an assertion inside the graph.
// Only if no handler could catch it, and from torch 2.9: before, Inductor dropped assertions.

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "base/utf8.h"
#include "read/messages/break_kind.h"
#include "remedies/break_source.h"
#include "remedies/rewriting/catchers.h"
#include "remedies/rewriting/conditions.h"
#include "remedies/rewriting/splices.h"

namespace compilescope::rewrites {
namespace {

constexpr TorchRelease kInductorKeepsAssertions{2, 9};
constexpr std::size_t kLongestAssertion = 200;

struct Check {
  Clause fails;
  Node failure;  // The `raise`, or the message of an `assert`.
  std::string_view exception = "AssertionError";
  bool logs = false;
};

std::optional<Check> check_at(const Node& statement) {
  if (statement.is("assert_statement")) {
    const Nodes parts = statement.children();
    return Check{{parts.front(), true}, parts.size() > 1 ? parts.back() : Node()};
  }
  const Nodes body = statement.field("consequence").children();
  if (!statement.is("if_statement") || !body.back().is("raise_statement") ||
      !body.back().first_child()) {
    return std::nullopt;
  }
  const auto only_prepares = [&](const Node& one) {
    const Node code = expression_of(one);
    return only_logs(one) || (code.is("assignment") && code.field("left").is("identifier"));
  };
  const Node raised = body.back().first_child();
  const Node type = raised.is("call") ? raised.field("function") : raised;
  return std::all_of(body.begin(), body.end() - 1, only_prepares)
             ? std::optional(Check{{statement.field("condition")},
                                   body.back(),
                                   after_last(type.text(), "."),
                                   std::ranges::any_of(body, only_logs)})
             : std::nullopt;
}

// Inductor pastes it into C++ as it is, so it may hold no quote, backslash or line end.
std::string assertion_message(const Check& check) {
  std::string words;
  for (const Node& literal : check.failure.find_all("string")) {
    const Nodes parts = literal.children();
    if (!literal.enclosing({"interpolation"}) && parts.size() > 2) {
      words += literal.text().substr(parts[1].begin() - literal.begin(),
                                     parts.back().begin() - parts[1].begin());
    }
  }
  words = replace_all(words.empty() ? check.fails.text() : words, "\\n", " ");
  std::ranges::replace(words, '"', '\'');
  std::erase_if(words, [](unsigned char c) { return c == '\\' || c < ' ' || c > '~'; });
  return fmt::format("\"{}: {}\"", check.exception, words.substr(0, kLongestAssertion));
}

// What compiled code runs instead of the check; empty if a part of it cannot be restated.
std::string assertions_for(const Site& site, const Check& check) {
  const std::vector<Clause> reasons = disjuncts_of(check.fails);
  std::vector<std::string> lines;
  for (const Clause& reason : reasons) {
    if (reasons.size() > 1 && !tests_elements(reason.node)) {
      const std::string message = check.failure ? ", " + text_of(check.failure) : "";
      const bool stands_alone = site.statement.field("consequence").children().size() <= 1;
      if (!stands_alone) {
        return "";
      }
      lines.push_back(
          site.statement.is("assert_statement")
              ? fmt::format("assert {}{}", (!reason).text(), message)
              : fmt::format("if {}:\n{}", reason.text(), indented(text_of(check.failure))));
      continue;
    }
    const std::optional<Test> test = test_of(reason, site.facts());
    if (!test) {
      return "";
    }
    const std::string assertion =
        fmt::format("torch._assert_async({}, {})", test->fails, assertion_message(check));
    lines.push_back(test->guard.empty()
                        ? assertion
                        : fmt::format("if {}:\n{}", test->guard, indented(assertion)));
  }
  return join(lines, "\n");
}

Splices asserting_while_compiling(const Node& statement, const std::string& assertions) {
  const std::string head = fmt::format("if {}:\n{}", kIsCompiling, indented(assertions));
  if (statement.is("assert_statement")) {
    return {replacing(statement, fmt::format("{}\nelse:\n{}", head, indented(text_of(statement))))};
  }
  if (!statement.field("alternative")) {
    return {{statement.begin(), statement.begin(), head + "\nel"}};
  }
  return {putting_before(statement, head), false_while_compiling(statement.field("condition"))};
}

std::optional<Draft> draft_assert_in_graph(const Site& site) {
  const std::optional<Check> check = check_at(site.statement);
  // Those end a loop or the job on purpose.
  if (!check || contains_any(check->exception, {"Stop", "Exit", "Interrupt"}) ||
      !site.needs_elements() ||
      (site.message != nullptr && tests_a_symbolic_number(*site.message) &&
       !tests_elements(check->fails.node))) {
    return std::nullopt;
  }
  const std::string assertions = assertions_for(site, *check);
  if (assertions.empty()) {
    return std::nullopt;
  }
  Draft draft{.summary = "Check inside the graph.",
              .why_safe =
                  "The same condition is tested in every call, so an input that was "
                  "refused still fails. Eager code runs the check as before.",
              .splices = asserting_while_compiling(site.statement, assertions)};
  draft.effects = {fmt::format(
      "Compiled code fails with {} on the CPU, and with a device-side assert on a GPU, which "
      "leaves the process unable to use it.",
      check->exception == "RuntimeError"
          ? "RuntimeError"
          : fmt::format("RuntimeError instead of {}", site.file.as_utf8(check->exception)))};
  if (check->logs || !check->failure.find_all("interpolation").empty()) {
    draft.effects.emplace_back(check->logs
                                   ? "What the check logged before it raised is not printed."
                                   : "Its message has no values filled in.");
  }
  if (const std::optional<Location> catcher = catcher_of(site, check->exception)) {
    draft.assume(
        fmt::format("The job does not rely on catching this error at {}.", short_place(*catcher)));
  }
  if (site.clues.release().value_or(kInductorKeepsAssertions) < kInductorKeepsAssertions) {
    draft.assume("The check never fails, since Inductor drops assertions before torch 2.9.");
  }
  return draft;
}

}  // namespace

Remedy assert_in_graph() {
  return for_breaks("assert-in-graph", draft_assert_in_graph);
}

}  // namespace compilescope::rewrites
