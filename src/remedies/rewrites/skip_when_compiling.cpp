// A statement that only logs or only checks, left out of compiled code.

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "remedies/break_source.h"
#include "remedies/rewriting/conditions.h"
#include "remedies/rewriting/draft.h"
#include "remedies/rewriting/splices.h"

namespace compilescope::rewrites {
namespace {

// The `if` around a message, where that is all that it does.
Node whole_warning(const Node& statement) {
  const Node outer = statement.parent().parent();
  return outer.is("if_statement") && only_logs(outer) ? outer : statement;
}

std::optional<Draft> draft_skip_when_compiling(const Site& site) {
  const bool logs = only_logs(site.statement);
  if (!logs && !only_checks(site.statement)) {
    return std::nullopt;
  }
  const Node statement = logs ? whole_warning(site.statement) : site.statement;
  const Node condition = statement.field("condition");
  const std::optional<syntax::Function> function = syntax::function_around(statement);
  Draft draft{
      .summary = fmt::format("The {} only {}: have compiled code skip it, or move it out of {}.",
                             condition ? "branch" : "line", logs ? "logs" : "checks for errors",
                             function ? site.file.as_utf8(function->qualified_name()) : "here"),
      .why_safe = "It computes nothing that the job uses, and eager code still runs it.",
      .splices = {condition ? false_while_compiling(condition)
                            : replacing(statement, fmt::format("if not {}:\n{}", kIsCompiling,
                                                               indented(text_of(statement))))}};
  if (!logs) {
    draft.assume("The check never fails.");
    return draft;
  }
  draft.effects = {"Compiled code no longer prints its message."};
  // A setting may keep the message, and what is printed at every step is there to be read.
  const bool is_warning =
      site.statement.is("if_statement") || (contains(before(site.statement.text(), "("), "warn") &&
                                            !deferrable_function(site.finding, site.clues));
  if (!is_warning) {
    draft.assume("Nobody needs the message.");
  }
  return draft;
}

}  // namespace

Remedy skip_when_compiling() {
  return for_breaks("skip-when-compiling", draft_skip_when_compiling, Preference::kBest);
}

}  // namespace compilescope::rewrites
