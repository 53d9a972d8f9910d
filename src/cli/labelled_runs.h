#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/evidence_options.h"
#include "compare/check.h"

namespace compilescope {

// Whether any argument is LABEL=PATH. A file that really has such a name is just a path.
bool has_labels(const std::vector<std::string>& arguments);

// Paths with one label make one run, and so do paths without any. Throws Error on a mixture,
// and where `output` is one of the inputs.
std::vector<LabelledReport> read_labelled_runs(const std::vector<std::string>& arguments,
                                               const EvidenceOptions& options,
                                               const std::optional<std::string>& output);

}  // namespace compilescope
