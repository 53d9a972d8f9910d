#pragma once

// What is told of a job while it runs.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/compile.h"

namespace compilescope {

// The oldest of the compiles that are under way.
struct Activity {
  std::optional<int> rank;
  Compile compile;         // Its id, function, callers and owner, as far as the logs have them yet.
  std::string_view phase;  // "Inductor"
  bool is_backward = false;
  double start = 0;  // Seconds since the epoch.
  int others = 0;
};

enum class WatchEventKind : std::uint8_t { kCompile, kLateCompile, kLimit, kSteady, kEnd };

// Each compile of the report is one event, of the first three kinds.
struct WatchEvent {
  WatchEventKind kind = WatchEventKind::kCompile;
  std::optional<double> time;  // Seconds since the epoch, at which a compile began.
  std::optional<int> step;
  std::optional<int> request;  // From 1.
  std::optional<int> rank;
  SharedText function;               // As the user wrote it. At the end, the one still compiling.
  std::optional<Location> location;  // The finding's, or else the function's.
  CompileId id;
  bool is_recompile = false;
  std::optional<bool> is_late;
  std::optional<double> seconds;
  std::optional<Cause> cause;
  std::string finding;  // The id and the title of the one that explains the compile.
  std::string reason;
  std::vector<int> waiting_ranks;       // Those that made no such compile.
  std::optional<double> quiet_seconds;  // Where a time without compiles stands in for steps.
  std::optional<int> exit_status;
};

// The state of a job, for alerts.
struct WatchTotals {
  // These two need a trace. The time is that of the compiles that have ended.
  std::optional<std::int64_t> compiles;
  std::optional<double> compile_seconds;
  std::int64_t recompiles = 0;
  std::int64_t limit_hits = 0;
  std::int64_t eager_functions = 0;
  // By cause, and then those that have none.
  std::map<Cause, std::int64_t> late_recompiles;
  std::int64_t late_unexplained_recompiles = 0;
  std::int64_t late_first_compiles = 0;
  double late_seconds = 0;
  bool is_steady = false;
  bool has_ended = false;
};

}  // namespace compilescope
