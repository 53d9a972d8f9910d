#pragma once

// Edits to pieces of Python source, and how they become edits of whole lines.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "model/change.h"
#include "remedies/rewriting/variables.h"

namespace compilescope::rewrites {

// Text for a range of bytes. Its later lines take the indentation of the line where it begins.
struct Splice {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string text;
  int margin_line = 0;  // Where the indentation comes from, if not from there.
};

using Splices = std::vector<Splice>;

// Whether no other statement, and no head of one, is on its lines.
bool stands_alone(const Node& statement, const syntax::File& file);
std::size_t end_of_line(const syntax::File& file, int line);

Splice replacing(const Node& code, std::string text);
Splice putting_before(const Node& statement, const std::string& lines);
Splice putting_after(const Node& statement, const syntax::File& file, const std::string& lines);

// Not if the file has a syntax error, a statement shares its line, or a string would be indented.
bool can_splice(const syntax::File& file, const Splices& splices);
// They leave out every line that stays as it is, so that other rewrites may have it.
std::vector<SourceEdit> edits_for(const syntax::File& file, const std::string& path,
                                  const Splices& splices);

// All the lines that splices touch and those between them, without their common indentation.
struct Passage {
  int first_line = 0;
  int last_line = 0;
  std::string before;
  std::string after;
};

Passage passage_of(const syntax::File& file, const Splices& splices);

std::string in_line_ends_of(const syntax::File& file, std::string_view text);

// The code's text for use in a splice, with `inner` applied. Of two that nest, the outer counts.
std::string text_of(const Node& code, Splices inner = {});
// In parentheses, unless it can stand before a dot or beside any operator.
std::string operand(const std::string& expression);
// In parentheses, unless it can stand beside `and`.
std::string conjunct(const std::string& expression);
// One level deeper.
std::string indented(std::string_view lines);

}  // namespace compilescope::rewrites
