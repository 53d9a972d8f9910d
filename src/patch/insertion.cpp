#include "patch/insertion.h"

#include <algorithm>
#include <vector>

#include "base/strings.h"
#include "patch/edited_file.h"
#include "syntax/python.h"

namespace compilescope {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

using syntax::is_import;
using syntax::Node;

bool imports_torch(const Node& statement) {
  return is_import(statement) &&
         std::ranges::any_of(syntax::imports_in(statement), [](const syntax::Import& import) {
           return before(import.module, ".") == "torch";
         });
}

// Python wants a docstring and imports from __future__ first.
bool must_lead(const Node& statement) {
  return statement.is("future_import_statement") ||
         (statement.is("expression_statement") &&
          statement.first_child().is_any({"string", "concatenated_string"}));
}

bool is_definition(const Node& statement) {
  return statement.is_any({"function_definition", "class_definition", "decorated_definition"});
}

// How many statements stay above the insertion.
std::size_t statements_above(const std::vector<Node>& all, int first_compile_line) {
  const auto limit = std::ranges::find_if(all, [&](const Node& statement) {
    return first_compile_line > 0 && statement.last_line() >= first_compile_line;
  });
  auto anchor = std::ranges::find_if(all.begin(), limit, imports_torch);
  if (anchor == limit) {
    // Some other module brings in torch, perhaps after the script has set variables for it.
    const auto definition = std::ranges::find_if(all.begin(), limit, is_definition);
    anchor = std::ranges::find_if_not(all.begin(), limit, must_lead);
    for (auto statement = anchor; statement < definition; ++statement) {
      anchor = is_import(*statement) ? statement : anchor;
    }
  }
  return std::ranges::find_if_not(anchor, limit, is_import) - all.begin();
}

Insertion insertion_below(const syntax::File& file, std::size_t above, std::string_view code) {
  const std::vector<std::string_view> lines = lines_with_ends(file.source());
  std::vector<Node> statements = file.root().children();
  // Statements that semicolons join stay together.
  while (above > 0 && above < statements.size() &&
         statements[above].first_line() == statements[above - 1].last_line()) {
    ++above;
  }
  Insertion insertion;
  if (above > 0) {
    insertion.after_line = statements[above - 1].last_line();
  } else if (!statements.empty()) {
    insertion.after_line = statements.front().first_line() - 1;  // Below #! and a coding line.
  }
  statements.resize(above);
  if (above > 0 && !is_import(statements.back())) {
    insertion.text = "\n";
  }
  for (const std::string_view line : lines_with_ends(code)) {
    const bool is_known =
        line.starts_with("import ") && std::ranges::count(statements, trim(line), &Node::text) > 0;
    insertion.text += is_known ? "" : line;
  }
  if (insertion.after_line < lines.size() && !trim(lines[insertion.after_line]).empty()) {
    insertion.text += '\n';
  }
  if (!lines.empty() && lines.front().ends_with("\r\n")) {
    insertion.text = replace_all(insertion.text, "\n", "\r\n");
  }
  return insertion;
}

}  // namespace

Insertion plan_insertion(std::string_view source, std::string_view code, int first_compile_line) {
  const syntax::File file{std::string(source)};
  return insertion_below(file, statements_above(file.root().children(), first_compile_line), code);
}

Insertion plan_first_insertion(std::string_view source, std::string_view code) {
  const syntax::File file{std::string(source)};
  const std::vector<Node> all = file.root().children();
  return insertion_below(file, std::ranges::find_if_not(all, must_lead) - all.begin(), code);
}

std::string with_insertion(std::string_view source, const Insertion& insertion) {
  const std::vector<std::string_view> lines = lines_with_ends(source);
  std::size_t offset = 0;
  for (std::size_t i = 0; i < insertion.after_line; ++i) {
    offset += lines.at(i).size();
  }
  std::string text(source);
  if (offset == 0 && source.starts_with(kByteOrderMark)) {
    offset = kByteOrderMark.size();
  }
  const bool ends_line = insertion.after_line == 0 || source[offset - 1] == '\n';
  return text.insert(offset, (ends_line ? "" : "\n") + insertion.text);
}

}  // namespace compilescope
