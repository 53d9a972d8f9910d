#pragma once

// Moves a run of statements into a function at the top level of their file.

#include <string>
#include <string_view>
#include <vector>

#include "remedies/rewriting/variables.h"
#include "remedies/tuning/own_code.h"

namespace compilescope::tunings {

// Whether it means the same in any function: an assignment to plain names, a call or a `return`,
// every part of which is evaluated.
bool can_be_moved(const syntax::Node& statement, const syntax::File& file);

struct Extraction {
  rewrites::Nodes statements;  // Neighbours that can be moved. Only the last may be a `return`.
  // Calls within the first, which stay behind and become arguments. None lies in another.
  rewrites::Nodes staying_calls;
  std::string heading;  // Whole lines to go above the `def`. They may use `torch`.
  std::string name;
};

// The variables that the statements set for later code.
std::vector<std::string> results_of(const rewrites::Nodes& statements);

// Empty if they cannot be made.
std::vector<SourceEdit> extraction_edits(const OwnFile& own, const Extraction& extraction);

}  // namespace compilescope::tunings
