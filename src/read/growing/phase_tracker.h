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

// A process, as far as its phases show it.
struct TraceWriter {
  std::optional<std::int64_t> pid;
  std::optional<int> rank;
  double first_time = 0;  // Seconds since the epoch.
  double last_time = 0;
  std::optional<Activity> activity;
};

// Knows from a trace's records what each of its processes is compiling just now.
class PhaseTracker {
 public:
  void note(const trace::Event& event);
  void note_chromium_event(const RecordPrefix& prefix, std::string_view payload);
  void add_writers(std::vector<TraceWriter>& writers) const;

 private:
  struct OpenPhase {
    std::size_t kind = 0;
    double start = 0;
    std::optional<int> frame;
  };

  struct Writer {
    std::optional<int> rank;
    std::optional<double> first_time;
    double last_time = 0;
    std::map<std::optional<int>, Stack> stacks;  // By frame, which is the last of each.
    std::vector<OpenPhase> open;                 // The outermost first.
  };

  JsonParser json_;
  trace::FileTable files_;
  std::map<std::optional<std::int64_t>, Writer> writers_;  // By pid.
};

}  // namespace compilescope
