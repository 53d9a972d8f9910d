#pragma once

// For remedies that look for an idiom in the user's own files, and rewrite it.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "remedies/remedy.h"
#include "syntax/python.h"

namespace compilescope {

// A piece of one of the user's files. Installed libraries are never among them.
struct Code {
  const syntax::File* file = nullptr;
  SharedText path;  // As the job spelled it.
  syntax::Node node;

  Code at(const syntax::Node& other) const { return {file, path, other}; }
  Location place() const { return {path, node.first_line()}; }
};

// The whole of each file that is on the stack of the finding's first compile, innermost first, and
// then of those that they import.
std::vector<Code> files_near(const Finding& finding, const Clues& clues);

// The values that those files pass as `keyword=`.
std::vector<Code> keyword_values(const std::vector<Code>& files, std::string_view keyword);

// Puts `python` in the code's place, as advice and as an edit. Its imports go before the statement.
// Empty where the lines cannot be edited: see can_splice().
std::optional<Offer> rewrite(const Clues& clues, const Code& code, const Python& python,
                             const std::string& summary);
// Likewise, with `use` in the code's place and all of `definition` before the statement.
std::optional<Offer> rewrite(const Clues& clues, const Code& code, const Python& definition,
                             const std::string& use, const std::string& summary);

}  // namespace compilescope
