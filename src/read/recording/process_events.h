#pragma once

// What one process's "recorder" channel says, before it is joined to that process's trace.

#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "input/source.h"
#include "model/cache.h"
#include "model/compile.h"
#include "model/recording.h"
#include "read/recording/cudagraph_events.h"
#include "read/recording/device_times.h"
#include "read/recording/events.h"

namespace compilescope {

inline constexpr std::string_view kRecorderChannel = "recorder";

struct SeenCompile {
  CompileId id;
  std::optional<double> time;
  SharedText owner_type;
  bool was_raised = false;         // Its failure reached the code that made the compiled call.
  std::vector<double> cpp_builds;  // When each began, before the next compile did.
};

struct ProcessEvents {
  EventFile file;
  ProcessRecording recording;
  std::vector<SeenCompile> compiles;
  std::optional<CacheSite> cache_site;
  int precompiled_graphs = 0;
  CudagraphEvents cudagraphs;
  DeviceTimes device_times;
  std::vector<std::optional<double>> capture_times;  // Of graphs that the job captured itself.
  std::string traceback;                             // Of the uncaught exception.
  std::vector<std::string> faults;
  std::string torch_version;
  bool are_steps_provisional = false;  // Those of a better source are to be expected.
  bool has_exited = false;
  bool requested_compile = false;
  bool is_compiling_off = false;
};

// A copy can be taken from while the file still grows.
class EventCollector {
 public:
  void add(const JsonValue& event);
  const std::vector<SeenCompile>& compiles() const { return seen_.compiles; }
  ProcessEvents take() &&;

 private:
  void add_step(const JsonValue& event);
  void end_last_step(std::optional<double> end);
  void mark_profiled_steps();
  void add_compile(const JsonValue& event);
  void add_function(const JsonValue& function);
  void add_exit(const JsonValue& event);

  ProcessEvents seen_;
  std::set<Location> functions_;
  std::vector<std::pair<std::optional<double>, std::optional<double>>> profiled_;
};

ProcessEvents read_process_events(Source& source);

// Adds what the recorder saw to the compiles that the trace holds, counts them by step, and
// gives the steps the device's times.
void join_compiles(ProcessEvents& events, bool has_job_failed, std::vector<Compile>& compiles);

// Adds the error that ended the process, if it has to do with torch.compile.
void join_uncaught_exception(const ProcessEvents& events, Process& process);

}  // namespace compilescope
