#include "remedies/rewriting/variables.h"

#include <algorithm>

#include "base/strings.h"

namespace compilescope::rewrites {
namespace {

Nodes mentions_of(std::string_view variable, const Node& within) {
  Nodes found;
  within.walk([&](const Node& node) {
    if (node.text() == variable && is_variable(node) && !is_label(node)) {
      found.push_back(node);
    }
    return contains(node.text(), variable);
  });
  return found;
}

// What assigns to the mention; null if it is only read.
Node writer_of(Node mention) {
  while (mention.parent().is_any(
      {"pattern_list", "tuple_pattern", "list_pattern", "list_splat_pattern"})) {
    mention = mention.parent();
  }
  const Node outer = mention.parent();
  const bool is_target =
      outer.is_any({"assignment", "augmented_assignment", "for_statement", "for_in_clause"})
          ? outer.field("left") == mention
          : outer.is_any({"as_pattern_target", "delete_statement", "global_statement",
                          "nonlocal_statement"}) ||
                (outer.is("named_expression") && outer.field("name") == mention);
  return is_target ? outer : Node();
}

// The last write in a statement, if it happens whenever the statement runs.
Node certain_write(const Node& statement, const Nodes& writes) {
  const Node writer = writer_of(writes.back());
  Node outer = statement_of(writer);
  while (outer != statement && outer.parent().parent().is("with_statement")) {
    outer = outer.parent().parent();
  }
  return outer == statement && writer.is_any({"assignment", "augmented_assignment"}) ? writer
                                                                                     : Node();
}

Nodes statements_before(const Node& statement) {
  Nodes siblings = statement.parent().children();
  siblings.erase(std::ranges::find(siblings, statement), siblings.end());
  return siblings;
}

bool always_binds(std::string_view variable, const Node& code) {
  const auto binds = [&](const Node& part) { return always_binds(variable, part); };
  if (code.is("expression_statement")) {
    return !writes_of(variable, code).empty();
  }
  if (code.is("block")) {
    return std::ranges::any_of(code.children(), binds);
  }
  if (code.is("if_statement")) {
    const Nodes parts = code.children();
    return parts.back().is("else_clause") && std::all_of(parts.begin() + 1, parts.end(), binds);
  }
  return code.is_any({"elif_clause", "else_clause", "with_statement"}) &&
         binds(code.children().back());
}

}  // namespace

Node bare(Node node) {
  while (node.is("parenthesized_expression")) {
    node = node.first_child();
  }
  return node;
}

Node with_parentheses(Node node) {
  while (node.parent().is("parenthesized_expression")) {
    node = node.parent();
  }
  return node;
}

bool lies_in(const Node& inner, const Node& outer) {
  return inner && outer && outer.begin() <= inner.begin() && inner.end() <= outer.end();
}

Node function_of(const Node& node) {
  return node.enclosing({"function_definition"});
}

Node statement_of(Node node) {
  while (node && !node.parent().is_any({"block", "module"})) {
    node = node.parent();
  }
  return node;
}

Nodes statements_after(const Node& statement) {
  Nodes siblings = statement.parent().children();
  std::erase_if(siblings, [&](const Node& other) { return other.begin() <= statement.begin(); });
  return siblings;
}

Node expression_of(const Node& statement) {
  return statement.is("expression_statement") ? statement.first_child() : Node();
}

bool is_in_loop(const Node& node) {
  return node.enclosing({"for_statement", "while_statement", "function_definition"})
      .is_any({"for_statement", "while_statement"});
}

bool is_label(const Node& node) {
  const Node outer = node.parent();
  return outer.field("attribute") == node ||
         (outer.is("keyword_argument") && outer.field("name") == node);
}

bool is_variable(const Node& node) {
  return node.is("identifier") || (node.is("attribute") && is_variable(node.field("object")));
}

Nodes variables_in(const Node& code) {
  Nodes found;
  code.walk([&](const Node& node) {
    const bool is_called = node.parent().field("function") == node;
    if (is_variable(node) && !is_called && !is_label(node)) {
      found.push_back(node);
      return false;
    }
    return true;
  });
  return found;
}

Nodes reads_of(std::string_view variable, const Node& within) {
  Nodes found = mentions_of(variable, within);
  std::erase_if(found, [](const Node& mention) {
    const Node writer = writer_of(mention);
    return (writer && !writer.is("augmented_assignment")) ||
           lies_in(mention, function_of(mention).field("parameters"));
  });
  return found;
}

Nodes writes_of(std::string_view variable, const Node& within) {
  Nodes found = mentions_of(variable, within);
  std::erase_if(found, [](const Node& mention) { return !writer_of(mention); });
  return found;
}

Node binding_of(const Node& read) {
  const std::string_view variable = read.text();
  if (!is_variable(read) || read.enclosing({"lambda"})) {
    return {};
  }
  for (Node at = statement_of(read); at && !at.is("function_definition");
       at = statement_of(at.parent())) {
    if (at.is("for_statement") && lies_in(read, at.field("body")) &&
        !writes_of(variable, at.field("left")).empty()) {
      return at;
    }
    const bool repeats =
        at.is("while_statement") || (at.is("for_statement") && !lies_in(read, at.field("right")));
    if ((repeats || at.is("try_statement")) && !writes_of(variable, at).empty()) {
      return {};
    }
    for (Nodes earlier = statements_before(at); !earlier.empty(); earlier.pop_back()) {
      if (const Nodes writes = writes_of(variable, earlier.back()); !writes.empty()) {
        return certain_write(earlier.back(), writes);
      }
    }
  }
  return {};
}

Node value_of(const Node& read) {
  const Node binding = binding_of(read);
  return binding.is("assignment") && binding.field("left").text() == read.text()
             ? binding.field("right")
             : Node();
}

Node resolved(Node node) {
  node = bare(node);
  const Node value = value_of(node);
  return value ? resolved(value) : node;
}

Node parameter_of(const Node& read) {
  for (const Node& parameter : function_of(read).field("parameters").children()) {
    const Node name = parameter.is("identifier") ? parameter : parameter.first_child();
    if (name.text() == read.text()) {
      return parameter;
    }
  }
  return {};
}

bool is_bound_before(std::string_view variable, const Node& statement) {
  if (!mentions_of(variable, function_of(statement).field("parameters")).empty()) {
    return true;
  }
  for (Node at = statement_of(statement); at && !at.is("function_definition");
       at = statement_of(at.parent())) {
    const auto binds = [&](const Node& earlier) { return always_binds(variable, earlier); };
    if (std::ranges::any_of(statements_before(at), binds) ||
        (at != statement && !writes_of(variable, at.field("left")).empty())) {
      return true;
    }
  }
  return false;
}

bool is_scratch_in(std::string_view variable, const Nodes& statements) {
  const Node& first = statements.front();
  const auto is_inside = [&](const Node& node) {
    return node && first.begin() <= node.begin() && node.end() <= statements.back().end();
  };
  const Node function = function_of(first);
  const auto stays_on_its_side = [&](const Node& read) {
    const Node binding = binding_of(read);
    if (is_inside(read)) {
      return is_inside(binding);
    }
    const bool comes_first = read.end() <= first.begin() && !is_in_loop(first);
    return function_of(read) == function && (comes_first || (binding && !is_inside(binding)));
  };
  const auto is_shared = [](const Node& write) {
    return write.parent().is_any({"global_statement", "nonlocal_statement"});
  };
  return syntax::is_identifier(variable) &&
         std::ranges::all_of(reads_of(variable, function), stays_on_its_side) &&
         std::ranges::none_of(writes_of(variable, function), is_shared);
}

bool changes_in_place(const Node& read) {
  Node whole = read;
  while (whole.parent().field("value") == whole && whole.parent().is("subscript")) {
    whole = whole.parent();
  }
  const Node outer = whole.parent();
  return (whole != read && writer_of(whole)) || writer_of(whole).is("augmented_assignment") ||
         outer.field("attribute").text().ends_with('_') ||
         (outer.is("keyword_argument") && outer.field("name").text() == "out") ||
         (outer.is("argument_list") && (outer.parent().field("function").text().ends_with('_') ||
                                        contains(outer.text(), "inplace=True")));
}

std::string unused_name(const Node& within, const std::string& wanted) {
  return mentions_of(wanted, within).empty() ? wanted : unused_name(within, wanted + "_");
}

}  // namespace compilescope::rewrites
