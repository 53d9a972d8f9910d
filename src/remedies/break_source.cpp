#include "remedies/break_source.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/containers.h"
#include "base/strings.h"
#include "read/messages/break_kind.h"
#include "remedies/rewriting/operations.h"

namespace compilescope {
namespace {

using namespace std::string_view_literals;

// Not `log`, by which trackers and Lightning record metrics.
constexpr std::array kLoggingFunctions{"print"sv, "pprint"sv,   "warn"sv,
                                       "debug"sv, "info"sv,     "warning"sv,
                                       "error"sv, "critical"sv, "exception"sv};
// A logger's methods can only be dropped.
constexpr std::array kDeferrableFunctions{"print"sv,        "warnings.warn"sv,   "logging.debug"sv,
                                          "logging.info"sv, "logging.warning"sv, "logging.error"sv,
                                          "logging.log"sv};
// They only prepare a value for a message.
constexpr std::array kFormattingFunctions{"cpu"sv,   "format"sv, "list"sv,  "numpy"sv, "repr"sv,
                                          "round"sv, "str"sv,    "tuple"sv, "type"sv};

// What may be left uncomputed: it changes no state, and draws no random number.
bool is_pure(const syntax::Node& code) {
  return code.find_all("named_expression").empty() &&
         std::ranges::all_of(rewrites::operations_in(code), [](const rewrites::Operation& call) {
           return call.effect != rewrites::Effect::kUnknown ||
                  (has(kFormattingFunctions, call.name) && call.subject.text() != "self");
         });
}

// The call that is all of the statement, if it is one that logs.
syntax::Node logging_call(const syntax::Node& statement) {
  const syntax::Node call = statement.first_child();
  if (!statement.is("expression_statement") || !call.is("call")) {
    return {};
  }
  std::string_view name = syntax::call_of(call).name;
  consume_suffix(name, "_once");
  return has(kLoggingFunctions, name) ? call : syntax::Node();
}

bool is_pure_logging_call(const syntax::Node& statement) {
  const syntax::Node call = logging_call(statement);
  return call && is_pure(call.field("arguments"));
}

// The body of an `if` that has no other branch and a pure condition; empty for other statements.
std::vector<syntax::Node> lone_branch(const syntax::Node& statement) {
  return statement.is("if_statement") && !statement.field("alternative") &&
                 is_pure(statement.field("condition"))
             ? statement.field("consequence").children()
             : std::vector<syntax::Node>();
}

// The expressions within `code` that decide a branch or the length of a loop.
std::vector<syntax::Node> decisions_in(const syntax::Node& code) {
  std::vector<syntax::Node> decisions;
  code.walk([&](const syntax::Node& node) {
    if (node.is_any({"if_statement", "elif_clause", "while_statement"})) {
      decisions.push_back(node.field("condition"));
    } else if (node.is("conditional_expression") && node.children().size() == 3) {
      decisions.push_back(node.children()[1]);
    } else if (node.is("call") && node.field("function").text() == "range") {
      decisions.push_back(node.field("arguments"));
    } else if (logging_call(node)) {
      decisions.push_back(node);
    }
    return true;
  });
  return decisions;
}

bool reads_a_value(const syntax::Node& code) {
  return std::ranges::any_of(syntax::calls_in(code), [](const syntax::Call& call) {
    return has(std::array{"item"sv, "tolist"sv, "int"sv, "float"sv, "bool"sv}, call.name);
  });
}

bool needs_value_in_python(const syntax::Node& statement) {
  if (statement.is_any({"if_statement", "elif_clause", "while_statement"})) {
    return true;
  }
  if (statement.is("for_statement")) {
    return !decisions_in(statement.field("right")).empty();
  }
  if (std::ranges::any_of(decisions_in(statement), reads_a_value)) {
    return true;
  }
  std::set<std::string_view> results;
  for (const syntax::Assignment& assignment : syntax::assignments_in(statement)) {
    results.insert(assignment.target.text());
  }
  bool is_needed = false;
  for (const syntax::Node& decision : decisions_in(statement.enclosing({"function_definition"}))) {
    decision.walk([&](const syntax::Node& node) {
      is_needed = is_needed || (node.begin() > statement.end() && results.contains(node.text()));
      return !node.text().ends_with(" None");
    });
  }
  return is_needed;
}

// Dynamo defers only tensors, constants and strings, and drops every keyword.
bool survives_deferring(const syntax::Argument& argument) {
  return (argument.keyword.empty() || argument.keyword == "flush" ||
          argument.keyword == "stacklevel") &&
         !argument.value.is_any({"list", "tuple", "dictionary", "list_comprehension"}) &&
         !argument.value.text().ends_with(".shape") && !argument.value.text().ends_with(".size()");
}

// The statement that breaks, in any file, or else the line that the log quotes, kept in `quoted`.
syntax::Node any_statement(const Finding& finding, const Clues& clues,
                           std::optional<syntax::File>& quoted) {
  const Location line = finding.location.value_or(Location());
  const syntax::File* file = clues.sources.file_for(line);
  return file != nullptr
             ? syntax::statement_at(*file, line.line)
             : syntax::statement_at(quoted.emplace(syntax::parse_quoted_line(line.code)), 1);
}

}  // namespace

const GraphBreak* break_message(const Finding& finding, const Clues& clues) {
  if (!finding.break_kind || !finding.location) {
    return nullptr;
  }
  for (const Charge& charge : finding.charges) {
    for (const GraphBreak& message : compile_at(clues.report.run, charge.compile).breaks) {
      const Location* line = innermost_user_line(message.stack);
      if (message.kind == finding.break_kind && line != nullptr &&
          line->line == finding.location->line && line->file == finding.location->file) {
        return &message;
      }
    }
  }
  return nullptr;
}

std::optional<Code> own_statement(const Finding& finding, const Clues& clues) {
  if (!finding.break_kind || !finding.location) {
    return std::nullopt;
  }
  const Location& line = *finding.location;
  const syntax::File* file = is_installed_file(line.file) || is_framework_file(line.file)
                                 ? nullptr
                                 : clues.sources.file_for(line);
  return file == nullptr
             ? std::nullopt
             : std::optional(Code{file, line.file, syntax::statement_at(*file, line.line)});
}

bool only_logs(const syntax::Node& statement) {
  const std::vector<syntax::Node> body = lone_branch(statement);
  return is_pure_logging_call(statement) ||
         (!body.empty() && std::ranges::all_of(body, is_pure_logging_call));
}

bool only_checks(const syntax::Node& statement) {
  const std::vector<syntax::Node> body = lone_branch(statement);
  return (statement.is("assert_statement") && is_pure(statement)) ||
         (!body.empty() && body.back().is("raise_statement") &&
          std::all_of(body.begin(), body.end() - 1, is_pure_logging_call));
}

bool is_cured_by_capture(const Finding& finding, const Clues& clues) {
  const GraphBreak* message = break_message(finding, clues);
  std::optional<syntax::File> quoted;
  return (message == nullptr || can_be_captured(*message)) &&
         !needs_value_in_python(any_statement(finding, clues, quoted));
}

std::optional<std::string> deferrable_function(const Finding& finding, const Clues& clues) {
  if (finding.break_kind != BreakKind::kPrint && finding.break_kind != BreakKind::kLogging) {
    return std::nullopt;
  }
  const GraphBreak* message = break_message(finding, clues);
  std::string function = finding.break_kind == BreakKind::kPrint ? "print"
                         : message != nullptr                    ? message->subject.str()
                                                                 : "";
  if (!has(kDeferrableFunctions, function) || (message != nullptr && prints_an_object(*message))) {
    return std::nullopt;
  }
  std::optional<syntax::File> quoted;
  for (const syntax::Call& call : syntax::calls_in(any_statement(finding, clues, quoted))) {
    const bool names_a_category =
        call.name == "warn" && call.arguments.size() > 1 && call.arguments[1].keyword.empty();
    // Earlier releases drop the keywords of a deferred call, and later ones refuse it.
    const bool is_refused = clues.release() >= TorchRelease{2, 15} && !call.arguments.empty() &&
                            !call.arguments.back().keyword.empty();
    if (call.name == after_last(function, ".") &&
        (names_a_category || is_refused ||
         !std::ranges::all_of(call.arguments, survives_deferring))) {
      return std::nullopt;
    }
  }
  return function;
}

}  // namespace compilescope
