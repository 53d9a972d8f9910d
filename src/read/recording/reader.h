#pragma once

#include <map>
#include <memory>
#include <string>

#include "read/format_reader.h"
#include "read/recording/gaps.h"

namespace compilescope {

using RecordedParts = std::map<std::string, RecordedPart>;  // By folder.

// Adds them to the processes whose traces `run` holds.
void join_recording(RecordedParts parts, Run& run);

std::unique_ptr<FormatReader> make_recording_reader();

}  // namespace compilescope
