#pragma once

// Where the variables of a function are written and read. A variable is a name, or a chain of
// attributes that starts with one: `x`, `self.config.rate`.

#include <string>
#include <string_view>
#include <vector>

#include "syntax/python.h"

namespace compilescope::rewrites {

using syntax::Node;
using Nodes = std::vector<Node>;

// Without the parentheses around it.
Node bare(Node node);
// The node with the parentheses around it.
Node with_parentheses(Node node);
bool lies_in(const Node& inner, const Node& outer);
Node function_of(const Node& node);
// The node itself, if it is a statement.
Node statement_of(Node node);
Nodes statements_after(const Node& statement);
// The assignment, call or other expression that is all of the statement.
Node expression_of(const Node& statement);
// Whether it is in a loop of its own function.
bool is_in_loop(const Node& node);

// The name of an attribute or a keyword, which only looks like a variable.
bool is_label(const Node& node);
bool is_variable(const Node& node);
// Each whole: `x.sum() * self.a.b` has x and self.a.b. What is called is none.
Nodes variables_in(const Node& code);
// `x += 1` is both.
Nodes reads_of(std::string_view variable, const Node& within);
Nodes writes_of(std::string_view variable, const Node& within);

// The assignment or `for` whose value a read is sure to see; null if there may be several.
Node binding_of(const Node& read);
// What that assigns, if it assigns to this variable alone.
Node value_of(const Node& read);
// The expression, or else the value of the variable that it is, and so on.
Node resolved(Node node);
// With its annotation and default, if the read's name is a parameter.
Node parameter_of(const Node& read);

// On every path.
bool is_bound_before(std::string_view variable, const Node& statement);
// Whether no value of it enters or leaves this run of statements.
bool is_scratch_in(std::string_view variable, const Nodes& statements);
// By `+=`, an assignment to an element, or a method such as add_().
bool changes_in_place(const Node& read);

std::string unused_name(const Node& within, const std::string& wanted);

}  // namespace compilescope::rewrites
