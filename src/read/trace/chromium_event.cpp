#include "read/trace/chromium_event.h"

#include <cmath>
#include <utility>

namespace compilescope::trace {

std::optional<ChromiumEvent> parse_chromium_event(std::string_view payload, JsonParser& parser) {
  std::string name;
  std::string phase;
  std::optional<double> time;
  parser.parse(payload, [&](JsonCursor root) {  // Its tabs are white space to JSON.
    root.for_each_field([&](std::string_view key, JsonCursor value) {
      if (key == "name") {
        name = value.string_or_empty();
      } else if (key == "ph") {
        phase = value.string_or_empty();
      } else if (key == "ts") {
        time = value.number();
      }
    });
  });
  if (!time || !std::isfinite(*time) || (phase != "B" && phase != "E")) {
    return std::nullopt;
  }
  return ChromiumEvent{std::move(name), *time, phase == "B"};
}

}  // namespace compilescope::trace
