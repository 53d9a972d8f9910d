#pragma once

// A kind of rewrite is one file, rewrites/NAME.cpp. It looks at the statement that breaks, and
// drafts the edits and the reason why they are safe. See CONTRIBUTING.md.

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "remedies/remedy.h"
#include "remedies/rewriting/expressions.h"
#include "remedies/rewriting/splices.h"

namespace compilescope::rewrites {

constexpr std::string_view kIsCompiling = "torch.compiler.is_compiling()";

// A statement within a function, in any file but PyTorch's own.
struct Site {
  const Clues& clues;
  const Finding& finding;
  const syntax::File& file;
  SharedText path;  // As the job spelled it.
  Node statement;   // May be an `elif` clause.
  const GraphBreak* message = nullptr;

  const JobFacts& facts() const { return clues.facts; }
  bool has_break(std::initializer_list<BreakKind> kinds) const;
  // Whether Dynamo stopped here for want of a tensor's elements.
  bool needs_elements() const;
  // For a sentence: in backticks, in UTF-8, and cut short if it is long.
  std::string quoted(const Node& code) const;
};

struct Draft {
  std::string summary;
  std::string why_safe;
  Splices splices;
  std::vector<std::string_view> helpers;  // Of python/rewrites/, for the top of the file.
  std::vector<std::string> effects;
  std::string assumption;
  // Each in place of `splices`: the old code and the new, both sent down the other side.
  Splices old_other_side;
  Splices new_other_side;
  std::string obstacle;  // Instead of all the rest.

  void assume(std::string_view sentence);
};

// Makes a condition false while Dynamo traces, without evaluating it.
Splice false_while_compiling(const Node& condition);

// For a near miss. `reason` is a clause, and `decision` follows "Decide".
Draft refusal(std::string_view reason, std::string_view decision);

using Drafter = std::optional<Draft> (*)(const Site&);

// Empty if the lines cannot be edited, such as where two statements share one.
std::optional<Offer> offer_of(std::string_view kind, const Site& site, const Draft& draft);
// The remedy that asks `drafter` about each graph break.
Remedy for_breaks(std::string_view kind, Drafter drafter,
                  Preference preference = Preference::kRewrite, Round round = Round::kWholeGraphs);

std::vector<Remedy> entries();  // Generated: see cmake/Registry.cmake.

}  // namespace compilescope::rewrites
