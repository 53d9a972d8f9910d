#include "read/profile/compile_events.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "base/json_cursor.h"

namespace compilescope {

std::optional<std::uint64_t> CompileEvents::keep(const RawRecord& record) {
  if (record.name != "chromium_event") {
    return std::nullopt;
  }
  thread_local JsonParser parser;
  std::string name;
  std::string phase;
  std::optional<double> time;
  parser.parse(record.payload, [&](JsonCursor root) {  // Its tabs are white space to JSON.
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
  const std::scoped_lock lock(mutex_);
  events_.push_back({names_.intern(name), *time, phase == "B"});
  return events_.size() - 1;
}

std::vector<CompilePhase> CompileEvents::phases_of(const std::vector<ArtifactRef>& records) const {
  std::vector<CompilePhase> phases;
  std::vector<const Event*> open;
  for (const ArtifactRef& record : records) {
    const Event& event = events_.at(record.handle);
    if (event.is_begin) {
      open.push_back(&event);
      continue;
    }
    const auto begin = std::find_if(open.rbegin(), open.rend(),
                                    [&](const Event* each) { return each->name == event.name; });
    if (begin != open.rend()) {
      phases.push_back({event.name, (*begin)->time, event.time});
      open.erase(begin.base() - 1, open.end());
    }
  }
  return phases;
}

}  // namespace compilescope
