#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "read/console/processes.h"
#include "read/growing/phase_tracker.h"
#include "read/recording/reader.h"

namespace compilescope {

// In rising order of weight.
enum class LogNews : std::uint8_t { kNone, kSteps, kCompiles };

// What all logs have said so far, before they are joined.
struct LogContents {
  Run traced;
  ConsoleProcesses consoles;
  RecordedParts parts;
};

// Reads one file piece by piece, with the parts that its FormatReader is made of.
class GrowingLog {
 public:
  GrowingLog() = default;
  GrowingLog(const GrowingLog&) = delete;
  GrowingLog& operator=(const GrowingLog&) = delete;
  virtual ~GrowingLog() = default;

  // Takes what is whole off the start of `bytes`, and leaves the rest for when more has come.
  virtual LogNews consume_whole(std::string_view& bytes) = 0;
  virtual void add_to(LogContents& contents) const = 0;
  virtual void add_writers(std::vector<TraceWriter>& /*writers*/) const {}
  // Only the recorder knows this before a compile has ended.
  virtual void add_owner(std::optional<std::int64_t> /*pid*/, Compile& /*compile*/) const {}
};

// The lines at the start of `bytes` that have their end.
inline std::string_view consume_whole_lines(std::string_view& bytes) {
  const std::string_view lines = bytes.substr(0, bytes.find_last_of("\r\n") + 1);
  bytes.remove_prefix(lines.size());
  return lines;
}

std::unique_ptr<GrowingLog> make_growing_trace(const std::string& name);
std::unique_ptr<GrowingLog> make_growing_console(const std::string& name);
std::unique_ptr<GrowingLog> make_growing_recording(const std::string& name);

}  // namespace compilescope
