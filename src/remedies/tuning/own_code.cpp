#include "remedies/tuning/own_code.h"

#include <filesystem>

#include "remedies/rewriting/splices.h"
#include "remedies/rewriting/variables.h"

namespace compilescope::tunings {

std::vector<SourceEdit> OwnFile::edits(const rewrites::Splices& splices) const {
  return rewrites::can_splice(file, splices) ? rewrites::edits_for(file, path, splices)
                                             : std::vector<SourceEdit>();
}

std::optional<OwnFile> own_file_at(const Location& place, const Clues& clues) {
  if (is_installed_file(place.file) || is_framework_file(place.file)) {
    return std::nullopt;
  }
  const syntax::File* file = clues.sources.file_for(place);
  const std::optional<std::filesystem::path> path = clues.sources.locate(place.file);
  if (file == nullptr || !path) {
    return std::nullopt;
  }
  return OwnFile{*file, std::filesystem::weakly_canonical(*path).string()};
}

}  // namespace compilescope::tunings
