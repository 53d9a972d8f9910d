#pragma once

// What advice and rewrites ask of Python source. All texts and nodes point into the File.

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "syntax/tree.h"

namespace compilescope::syntax {

// The innermost statement that holds the start of a line. The head of a compound statement gives
// all of it, and a line such as `elif x:` or `except E:` gives that clause.
Node statement_at(const File& file, int line);

struct Parameter {
  std::string_view name;
  std::string_view stars;  // "*", "**" or nothing.
  Node default_value;
  bool is_keyword_only = false;
};

struct Function {
  Node node;  // From `def` on; its field "body" holds the statements.
  std::string_view name;
  std::string_view class_name;  // Empty unless it is a method.
  std::vector<Parameter> parameters;
  std::vector<Node> decorators;  // Each without its "@".

  std::string qualified_name() const;  // "Decoder.forward"
};

// The innermost function that a line lies in, heads or decorates.
std::optional<Function> function_at(const File& file, int line);
// The innermost function that has `node` somewhere below it.
std::optional<Function> function_around(const Node& node);
std::vector<Function> functions_in(const Node& node);

struct Argument {
  std::string_view keyword;
  std::string_view stars;  // "*", "**" or nothing.
  Node value;
};

struct Call {
  Node node;
  Node callee;            // `self.norm(x).item`
  Node receiver;          // `self.norm(x)`; null unless the callee is an attribute.
  std::string_view name;  // `item`; empty if the callee is no name or attribute.
  std::vector<Argument> arguments;
};

Call call_of(const Node& node);
// Each gives outer calls before those within them.
std::vector<Call> calls_in(const Node& node);
std::vector<Call> calls_at(const File& file, int line);  // Those that have a part on the line.

// `a = b = 0` is two, which share their value. A bare annotation is none.
struct Assignment {
  Node node;
  Node target;                 // May be a tuple.
  std::string_view operation;  // "=", ":=", "+=" and so on.
  Node value;
};

std::vector<Assignment> assignments_in(const Node& node);

// `import a.b` has module "a.b" and binds "a". `from a import b as c` has module "a" and name "b",
// and binds "c".
struct Import {
  Node statement;
  std::string_view module;  // With its dots, if it is relative.
  std::string_view name;
  std::string_view bound_name;  // Empty for `*`.
};

bool is_import(const Node& node);
std::vector<Import> imports_in(const Node& node);

// The names that code put before the statement at `line` could use, built-ins aside: what is bound
// above it in its own scope, and anywhere in the functions and the module around that. A name
// counts even if only some branch binds it.
std::set<std::string_view> names_bound_at(const File& file, int line);

// A line that a log quotes, which may be only a part of its statement. Offsets stay the same.
File parse_quoted_line(std::string_view line);
// Trimmed.
std::string_view without_comment(std::string_view line);
bool is_identifier(std::string_view text);

}  // namespace compilescope::syntax
