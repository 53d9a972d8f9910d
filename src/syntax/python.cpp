#include "syntax/python.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"

namespace compilescope::syntax {
namespace {

bool is_statement(const Node& node) {
  return node.is_any({"elif_clause", "else_clause", "except_clause", "except_group_clause",
                      "finally_clause"}) ||
         (node.parent().is_any({"module", "block"}) && !node.is("comment"));
}

std::string_view stars_of(const Node& node) {
  if (node.is_any({"list_splat", "list_splat_pattern"})) {
    return "*";
  }
  return node.is_any({"dictionary_splat", "dictionary_splat_pattern"}) ? "**" : "";
}

std::vector<Parameter> parameters_of(const Node& function) {
  std::vector<Parameter> parameters;
  bool is_past_star = false;
  for (const Node& written : function.field("parameters").children()) {
    Node name = written.field("name") ? written.field("name") : written;
    name = name.is("typed_parameter") ? name.first_child() : name;
    const std::string_view stars = stars_of(name);
    name = stars.empty() ? name : name.first_child();
    if (name.is("identifier")) {
      parameters.push_back({.name = name.text(),
                            .stars = stars,
                            .default_value = written.field("value"),
                            .is_keyword_only = is_past_star && stars.empty()});
    }
    is_past_star |= stars == "*" || written.is("keyword_separator");
  }
  return parameters;
}

Function function_of(const Node& node) {
  Function function{
      .node = node, .name = node.field("name").text(), .parameters = parameters_of(node)};
  if (const Node scope = node.enclosing({"class_definition", "function_definition"});
      scope.is("class_definition")) {
    function.class_name = scope.field("name").text();
  }
  if (const Node outer = node.parent(); outer.is("decorated_definition")) {
    for (const Node& decorator : outer.children()) {
      if (decorator.is("decorator")) {
        function.decorators.push_back(decorator.first_child());
      }
    }
  }
  return function;
}

Argument argument_of(const Node& node) {
  if (node.is("keyword_argument")) {
    return {.keyword = node.field("name").text(), .value = node.field("value")};
  }
  const std::string_view stars = stars_of(node);
  return {.stars = stars, .value = stars.empty() ? node : node.first_child()};
}

void add_imports(const Node& statement, std::vector<Import>& imports) {
  const Node from = statement.field("module_name");
  const std::string_view module =
      statement.is("future_import_statement") ? "__future__" : from.text();
  for (const Node& part : statement.children()) {
    if (part == from) {
      continue;
    }
    const Node alias = part.field("alias");
    const std::string_view name = (alias ? part.field("name") : part).text();
    const std::string_view bound = alias ? alias.text() : before(name, ".");
    imports.push_back({.statement = statement,
                       .module = module.empty() ? name : module,
                       .name = module.empty() ? "" : name,
                       .bound_name = part.is("wildcard_import") ? "" : bound});
  }
}

// The part of `node` that says which names it binds, if any.
Node target_of(const Node& node) {
  if (node.is("for_statement") || (node.is("assignment") && node.field("right"))) {
    return node.field("left");
  }
  if (node.is_any({"named_expression", "function_definition", "class_definition"})) {
    return node.field("name");
  }
  return node.is("as_pattern_target") ? node : Node();
}

// Those that `scope` itself binds before the byte `end`.
void add_bound_names(const Node& scope, std::size_t end, std::set<std::string_view>& names) {
  for (const Parameter& parameter : parameters_of(scope)) {
    names.insert(parameter.name);
  }
  (scope.is("module") ? scope : scope.field("body")).walk([&](const Node& node) {
    if (node.begin() >= end) {
      return false;
    }
    target_of(node).walk([&](const Node& part) {
      if (part.is("identifier")) {
        names.insert(part.text());
      }
      return !part.is_any({"attribute", "subscript"});
    });
    for (const Import& import : imports_in(is_import(node) ? node : Node())) {
      names.insert(import.bound_name);
    }
    return !node.is_any({"function_definition", "class_definition", "lambda"});
  });
}

}  // namespace

Node statement_at(const File& file, int line) {
  Node node = file.node_at(line);
  while (node && !is_statement(node)) {
    node = node.parent();
  }
  return node;
}

std::string Function::qualified_name() const {
  return class_name.empty() ? std::string(name) : fmt::format("{}.{}", class_name, name);
}

std::optional<Function> function_at(const File& file, int line) {
  const Node statement = statement_at(file, line);
  const Node own = statement.is("decorated_definition") ? statement.field("definition") : statement;
  return own.is("function_definition") ? function_of(own) : function_around(statement);
}

std::optional<Function> function_around(const Node& node) {
  const Node function = node.enclosing({"function_definition"});
  return function ? std::optional(function_of(function)) : std::nullopt;
}

std::vector<Function> functions_in(const Node& node) {
  std::vector<Function> functions;
  for (const Node& function : node.find_all("function_definition")) {
    functions.push_back(function_of(function));
  }
  return functions;
}

Call call_of(const Node& node) {
  const Node callee = node.field("function");
  Call call{.node = node,
            .callee = callee,
            .receiver = callee.field("object"),
            .name = (callee.is("identifier") ? callee : callee.field("attribute")).text()};
  const Node list = node.field("arguments");
  for (const Node& written : list.is("argument_list") ? list.children() : std::vector{list}) {
    call.arguments.push_back(argument_of(written));
  }
  return call;
}

std::vector<Call> calls_in(const Node& node) {
  std::vector<Call> calls;
  for (const Node& call : node.find_all("call")) {
    calls.push_back(call_of(call));
  }
  return calls;
}

std::vector<Call> calls_at(const File& file, int line) {
  std::vector<Call> calls;
  file.root().walk([&](const Node& node) {
    if (node.is("call") && node.covers(line)) {
      calls.push_back(call_of(node));
    }
    return node.covers(line);
  });
  return calls;
}

std::vector<Assignment> assignments_in(const Node& node) {
  std::vector<Assignment> assignments;
  node.walk([&](const Node& part) {
    if (part.is("named_expression")) {
      assignments.push_back({part, part.field("name"), ":=", part.field("value")});
    } else if (part.is_any({"assignment", "augmented_assignment"}) && part.field("right")) {
      Node value = part.field("right");
      while (value.is("assignment")) {
        value = value.field("right");
      }
      const std::string_view operation =
          part.is("assignment") ? "=" : part.field("operator").text();
      assignments.push_back({part, part.field("left"), operation, value});
    }
    return true;
  });
  return assignments;
}

bool is_import(const Node& node) {
  return node.is_any({"import_statement", "import_from_statement", "future_import_statement"});
}

std::vector<Import> imports_in(const Node& node) {
  std::vector<Import> imports;
  node.walk([&](const Node& part) {
    if (is_import(part)) {
      add_imports(part, imports);
    }
    return !is_import(part);
  });
  return imports;
}

std::set<std::string_view> names_bound_at(const File& file, int line) {
  const Node statement = statement_at(file, line);
  std::set<std::string_view> names;
  // A function runs after the scopes around it have bound their names. A class's own names are
  // not seen from its methods.
  std::size_t end = statement.begin();
  Node scope = statement.enclosing({"function_definition", "class_definition", "module"});
  for (; scope; scope = scope.enclosing({"function_definition", "module"})) {
    add_bound_names(scope, end, names);
    end = scope.is("function_definition") ? file.source().size() : end;
  }
  names.erase("");
  return names;
}

File parse_quoted_line(std::string_view line) {
  // Without its `if`, the keyword would be taken for a name.
  return File(consume(line, "elif ") ? fmt::format("if   {}", line) : std::string(line));
}

std::string_view without_comment(std::string_view line) {
  if (contains(line, "#")) {
    const File file = parse_quoted_line(line);
    if (const std::vector<Node> comments = file.root().find_all("comment"); !comments.empty()) {
      line = line.substr(0, comments.front().begin());
    }
  }
  return trim(line);
}

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text.front()) && std::ranges::all_of(text, is_name_char);
}

}  // namespace compilescope::syntax
