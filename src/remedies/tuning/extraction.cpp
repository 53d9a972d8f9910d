#include "remedies/tuning/extraction.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/containers.h"
#include "base/strings.h"
#include "remedies/rewriting/splices.h"

namespace compilescope::tunings {
namespace {

using rewrites::Nodes;
using syntax::Node;

// Empty for what is no plain assignment.
Nodes targets_of(const Node& statement) {
  const Node assignment = statement.first_child();
  const Node left = assignment.is("assignment") ? assignment.field("left") : Node();
  if (left.is_any({"pattern_list", "tuple_pattern"})) {
    return left.children();
  }
  return left ? Nodes{left} : Nodes();
}

// The first read of each variable whose value comes from before the statements.
Nodes outside_reads(const Nodes& statements, const Nodes& skipped) {
  Nodes reads;
  std::vector<std::string_view> known;
  for (const Node& statement : statements) {
    const Nodes targets = targets_of(statement);
    statement.walk([&](const Node& node) {
      if (node.is("identifier") && !rewrites::is_label(node) && !has(targets, node) &&
          !has(known, node.text())) {
        reads.push_back(node);
        known.push_back(node.text());
      }
      return !has(skipped, node);
    });
    for (const Node& target : targets) {
      known.push_back(target.text());
    }
  }
  return reads;
}

Node top_level_statement(Node node) {
  while (node.parent().parent()) {
    node = node.parent();
  }
  return node;
}

bool is_imported_or_defined(std::string_view name, const Node& statement) {
  const Node definition =
      statement.is("decorated_definition") ? statement.field("definition") : statement;
  if (definition.is_any({"function_definition", "class_definition"})) {
    return definition.field("name").text() == name;
  }
  return statement.is_any({"import_statement", "import_from_statement"}) &&
         std::ranges::count(syntax::imports_in(statement), name, &syntax::Import::bound_name) > 0;
}

// Built-ins and what the file imports or defines are in reach of the new function as they are.
bool must_be_passed(const Node& read, const syntax::File& file) {
  const std::string_view name = read.text();
  const Node top = top_level_statement(read);
  const auto has_parameter = [&](const syntax::Function& function) {
    return std::ranges::count(function.parameters, name, &syntax::Parameter::name) > 0;
  };
  const auto defines = [&](const Node& statement) {
    return is_imported_or_defined(name, statement);
  };
  if (!rewrites::writes_of(name, top).empty() ||
      std::ranges::any_of(syntax::functions_in(top), has_parameter)) {
    return true;
  }
  return syntax::names_bound_at(file, read.first_line()).contains(name) &&
         std::ranges::none_of(file.root().children(), defines);
}

// The statements' own lines, comments and all, and what hands back `results`.
std::string body_of(const syntax::File& file, const Nodes& statements, rewrites::Splices splices,
                    const std::vector<std::string>& results) {
  const Node& last = statements.back();
  const Nodes targets = targets_of(last);
  const bool sets_only_result =
      targets.size() == 1 && results == std::vector{std::string(targets.front().text())};
  if (sets_only_result) {
    splices.push_back({last.begin(), last.first_child().field("right").begin(), "return "});
  }
  splices.push_back({statements.front().begin(), statements.front().begin(), ""});
  splices.push_back({last.end(), last.end(), ""});
  const std::string body = rewrites::passage_of(file, splices).after;
  return sets_only_result || results.empty() ? body : body + "\nreturn " + join(results, ", ");
}

// Above the comments that lead up to the top-level statement.
SourceEdit definition_before(const OwnFile& own, const Node& top, std::string definition) {
  int line = top.first_line();
  while (line > 1 && own.file.line(line - 1).starts_with('#')) {
    --line;
  }
  line = line > 1 ? line : top.first_line();
  if (!syntax::names_bound_at(own.file, top.first_line()).contains("torch")) {
    definition.insert(0, "import torch\n\n\n");
  }
  const bool follows_code = line > 1 && !trim(own.file.line(line - 1)).empty();
  return {own.path, line, 0,
          rewrites::in_line_ends_of(
              own.file, fmt::format("{}{}\n\n\n", follows_code ? "\n\n" : "", definition))};
}

}  // namespace

bool can_be_moved(const Node& statement, const syntax::File& file) {
  constexpr std::array<std::string_view, 6> kSeeingScope{"super", "locals", "vars",
                                                         "eval",  "exec",   "dir"};
  const Node inner = statement.first_child();
  const Nodes targets = targets_of(statement);
  const bool is_plain_assignment =
      !targets.empty() && !inner.field("type") && !inner.field("right").is("assignment") &&
      std::ranges::all_of(targets, [](const Node& target) { return target.is("identifier"); });
  bool is_simple = statement.is("return_statement") ||
                   (statement.is("expression_statement") && statement.children().size() == 1 &&
                    (is_plain_assignment || inner.is("call")));
  statement.walk([&](const Node& node) {
    const bool is_private = node.text().starts_with("__") && !node.text().ends_with("__");
    const bool needs_its_scope =
        node.is("identifier") &&
        (is_private || (!rewrites::is_label(node) && has(kSeeingScope, node.text())));
    is_simple = is_simple && !needs_its_scope &&
                !node.is_any({"lambda", "for_in_clause", "named_expression", "await", "yield",
                              "conditional_expression", "boolean_operator"});
    return is_simple;
  });
  const Node scope = statement.enclosing({"function_definition", "class_definition"});
  return is_simple && !scope.is("class_definition") && rewrites::stands_alone(statement, file);
}

std::vector<std::string> results_of(const Nodes& statements) {
  const Node function = rewrites::function_of(statements.front());
  const bool is_closed = function && function.find_all("global_statement").empty() &&
                         function.find_all("nonlocal_statement").empty();
  Nodes others =
      (is_closed ? function : statements.front().enclosing({"module"})).find_all("identifier");
  std::erase_if(others, [&](const Node& name) {
    return rewrites::is_label(name) ||
           (statements.front().begin() <= name.begin() && name.end() <= statements.back().end());
  });
  // In a loop, the statements may read what they set the last time.
  const Nodes carried = outside_reads(statements, {});
  others.insert(others.end(), carried.begin(), carried.end());
  std::vector<std::string> results;
  for (const Node& statement : statements) {
    for (const Node& target : targets_of(statement)) {
      if (statement == statements.back() ||
          std::ranges::count(others, target.text(), &Node::text) > 0) {
        add_once(results, target.text());
      }
    }
  }
  return results;
}

std::vector<SourceEdit> extraction_edits(const OwnFile& own, const Extraction& extraction) {
  const Nodes& statements = extraction.statements;
  std::vector<std::string> parameters;
  for (const Node& read : outside_reads(statements, extraction.staying_calls)) {
    if (must_be_passed(read, own.file)) {
      parameters.emplace_back(read.text());
    }
  }
  std::vector<std::string> arguments = parameters;
  rewrites::Splices lifts;
  for (const Node& call : extraction.staying_calls) {
    const std::string wanted = lifts.empty() ? "output" : fmt::format("output{}", lifts.size() + 1);
    parameters.push_back(rewrites::unused_name(statements.front().parent(), wanted));
    arguments.push_back(rewrites::text_of(call));
    lifts.push_back(rewrites::replacing(call, parameters.back()));
  }

  const bool returns = statements.back().is("return_statement");
  const std::vector<std::string> results =
      returns ? std::vector<std::string>() : results_of(statements);
  const std::string receiver = results.empty() ? "" : join(results, ", ") + " = ";
  std::vector<SourceEdit> edits = own.edits(
      {{statements.front().begin(), rewrites::end_of_line(own.file, statements.back().last_line()),
        fmt::format("{}{}({})", returns ? "return " : receiver, extraction.name,
                    join(arguments, ", "))}});
  if (!edits.empty()) {
    const std::string body = body_of(own.file, statements, lifts, results);
    edits.push_back(
        definition_before(own, top_level_statement(statements.front()),
                          fmt::format("{}def {}({}):\n{}", extraction.heading, extraction.name,
                                      join(parameters, ", "), rewrites::indented(body))));
  }
  return edits;
}

}  // namespace compilescope::tunings
