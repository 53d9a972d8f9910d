#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/watch.h"
#include "render/terminal.h"

namespace compilescope {

// One line.
std::string watch_event_json(const WatchEvent& event);

// One line, and the event's reason below it if `shows_reason`.
void print_watch_event(TerminalPage& page, const WatchEvent& event, bool shows_reason);

// Empty without one. `now` is in seconds since the epoch.
std::string activity_in_words(const std::optional<Activity>& activity, double now);

// Every metrics file begins with this.
inline constexpr std::string_view kMetricsHeading = "# Written by compilescope.\n";

// In Prometheus's text format, with `name` as a label. What is unknown is left out.
std::string metrics_text(const WatchTotals& state, double compiling_seconds, std::string_view name);

}  // namespace compilescope
