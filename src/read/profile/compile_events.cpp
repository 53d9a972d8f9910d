#include "read/profile/compile_events.h"

#include <algorithm>

#include "read/trace/chromium_event.h"

namespace compilescope {

std::optional<std::uint64_t> CompileEvents::keep(const RawRecord& record) {
  if (record.name != "chromium_event") {
    return std::nullopt;
  }
  thread_local JsonParser parser;
  const std::optional<trace::ChromiumEvent> event =
      trace::parse_chromium_event(record.payload, parser);
  if (!event) {
    return std::nullopt;
  }
  const std::scoped_lock lock(mutex_);
  events_.push_back({names_.intern(event->name), event->microseconds, event->is_begin});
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
