#pragma once

// For tunings that edit the user's own files, at lines that the survey saw running.

#include <optional>
#include <string>
#include <vector>

#include "remedies/rewriting/draft.h"

namespace compilescope::tunings {

struct OwnFile {
  const syntax::File& file;
  std::string path;  // Absolute, without links.

  // Empty if they cannot be made.
  std::vector<SourceEdit> edits(const rewrites::Splices& splices) const;
};

// Empty for an installed file, and for one that is not at hand.
std::optional<OwnFile> own_file_at(const Location& place, const Clues& clues);

}  // namespace compilescope::tunings
