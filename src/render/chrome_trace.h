#pragma once

// Writes the Trace Event Format. Viewers drop a slice that overlaps another on its track without
// nesting in it, so slices are cut to fit.

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/json_writer.h"
#include "base/output.h"

namespace compilescope {

struct Slice {
  std::string name;
  std::string_view category;
  double start = 0;  // Microseconds since the epoch.
  double end = 0;
  bool is_instant = false;
  std::vector<std::pair<std::string_view, std::string>> details;
};

class ChromeTrace {
 public:
  // `json` must be inside the array of events. Times are written from `origin` on.
  ChromeTrace(JsonWriter& json, Output& output, double origin)
      : json_(json), output_(output), origin_(origin) {}

  // Later tracks belong to this process.
  void begin_process(std::string_view name);
  // Nothing for a track without slices.
  void add_track(std::string_view name, std::vector<Slice> slices);

 private:
  void write_name(std::string_view kind, std::string_view name, int order);
  void write_slice(const Slice& slice, std::int64_t start, std::int64_t end);

  JsonWriter& json_;
  Output& output_;
  double origin_;
  int process_ = 0;
  int track_ = 0;
};

}  // namespace compilescope
