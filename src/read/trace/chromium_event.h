#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/json_cursor.h"

namespace compilescope::trace {

// PyTorch logs one of these as each phase of a compile begins, and another as it ends.
struct ChromiumEvent {
  std::string name;
  double microseconds = 0;  // Since the epoch.
  bool is_begin = false;
};

// Empty for a damaged payload, and for an event that neither begins nor ends anything.
std::optional<ChromiumEvent> parse_chromium_event(std::string_view payload, JsonParser& parser);

}  // namespace compilescope::trace
