#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/run.h"

namespace compilescope::saved {

// Reads the value of a report's "saved_evidence" key. Empty if it is malformed. Throws Error,
// naming `file`, for a newer format and for tables that expand beyond reason.
std::optional<Run> decode_run(std::string_view json, const std::string& file);

}  // namespace compilescope::saved
