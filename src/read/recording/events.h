#pragma once

// The recorder writes one file of JSON lines for each channel and process. The first line is
//
//   {"compilescope_events": 1, "channel": "recorder", "pid": 4711, "rank": 0}
//
// and each later one is an object with an "event" key. A rank that is learned late comes as
// {"event": "rank", "rank": 0}. Times are whole microseconds since the epoch. A killed process may
// leave its last line unfinished.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.h"
#include "base/json_value.h"
#include "input/byte_stream.h"

namespace compilescope {

struct EventFile {
  std::string name;
  std::string channel;
  std::optional<std::int64_t> pid;
  std::optional<int> rank;
  std::int64_t damaged_lines = 0;
};

// An event's time or duration.
std::optional<double> event_seconds(const JsonValue& microseconds);

bool is_event_file(std::string_view head);
// The channel that an event file's first bytes name.
std::string_view channel_of(std::string_view head);
// Both throw Error for a newer format. The first takes whole lines, and notes their header in
// `file`.
void read_event_lines(std::string_view lines, EventFile& file,
                      FunctionRef<void(const JsonValue& event)> visit);
EventFile read_events(ByteStream& stream, const std::string& name,
                      FunctionRef<void(const JsonValue& event)> visit);

struct ChannelEvents {
  EventFile file;
  std::vector<JsonValue> events;
};

// What an extension wrote below `folder`: one entry a process, by rank.
std::vector<ChannelEvents> read_channel(const std::filesystem::path& folder,
                                        std::string_view channel);

}  // namespace compilescope
