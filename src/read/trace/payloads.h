#pragma once

#include <optional>
#include <string_view>

#include "base/json_cursor.h"
#include "read/trace/events.h"

namespace compilescope::trace {

// Decodes the payload of the few artifacts that the diagnosis reads; empty for all others.
std::optional<EventData> read_artifact(std::string_view name, std::string_view payload,
                                       JsonParser& json, TextPool& pool);

}  // namespace compilescope::trace
