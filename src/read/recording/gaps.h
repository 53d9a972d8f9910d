#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/run.h"
#include "read/recording/manifest.h"
#include "read/recording/process_events.h"

namespace compilescope {

inline constexpr std::string_view kHowRecorderIsLost =
    "A job loses it by running Python with -I, -E or -S, by replacing PYTHONPATH instead of adding "
    "to it, or by starting Python in a container or on another machine.";

// One launcher's part of a run folder.
struct RecordedPart {
  std::optional<Manifest> manifest;
  std::vector<ProcessEvents> processes;
};

// Says what the recording lacks and why that may be: no compile, no steps, a fault, a cut file.
void warn_of_gaps(const std::string& folder, const RecordedPart& part, Run& run);

}  // namespace compilescope
