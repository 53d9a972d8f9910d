#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "base/json_cursor.h"
#include "model/watch.h"
#include "read/trace/process_builder.h"
#include "read/trace/records.h"

namespace compilescope {

// Knows from a trace's records what each of its processes is compiling just now.
class PhaseTracker {
 public:
  void note(const trace::Event& event);
  void note_chromium_event(const RecordPrefix& prefix, std::string_view payload);
  void add_activities(std::vector<Activity>& activities) const;

 private:
  struct OpenPhase {
    std::size_t kind = 0;
    double start = 0;
    std::optional<int> frame;
  };

  struct Writer {
    std::optional<int> rank;
    std::map<std::optional<int>, Location> functions;  // By frame.
    std::vector<OpenPhase> open;                       // The outermost first.
  };

  JsonParser json_;
  trace::FileTable files_;
  std::map<std::optional<std::int64_t>, Writer> writers_;  // By pid.
};

}  // namespace compilescope
