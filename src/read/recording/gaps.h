#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/run.h"
#include "read/recording/manifest.h"
#include "read/recording/process_events.h"

namespace compilescope {

// One launcher's part of a run folder.
struct RecordedPart {
  std::optional<Manifest> manifest;
  std::vector<ProcessEvents> processes;
};

// Says what the recording lacks and why that may be: no compile, no steps, a fault, a cut file.
void warn_of_gaps(const std::string& folder, const RecordedPart& part, Run& run);

}  // namespace compilescope
