#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "model/watch.h"
#include "rules/diagnose.h"

namespace compilescope {

class CompileDescriber;

struct WatchOptions {
  DiagnoseOptions diagnosis;
  std::optional<double> quiet_seconds;  // See CompileDescriber.
};

enum class JobState : std::uint8_t {
  kRunning,
  kLastLook,  // It may be running, but nothing more will be read.
  kEnded,
};

// Diagnoses one snapshot of a run after another, and tells what is new in each.
class Announcer {
 public:
  explicit Announcer(WatchOptions options) : options_(std::move(options)) {}

  // `now` is in seconds, on any clock that does not jump.
  std::vector<WatchEvent> announce(Run run, JobState state, double now);
  // For a job without steps: the event that it has become steady by not compiling.
  std::optional<WatchEvent> announce_quiet(bool is_compiling, double now);

  // Whether an event is kept back for a moment, and so needs another snapshot.
  bool is_holding() const { return !held_since_.empty(); }
  const WatchTotals& totals() const { return totals_; }

 private:
  // The pid, the start and the id. Ranks and file names can be learned later.
  using Key = std::tuple<std::optional<std::int64_t>, std::optional<double>, CompileId>;

  std::vector<WatchEvent> new_compiles(const Report& report, const CompileDescriber& describer,
                                       JobState state, double now);
  void tell_of_steps(const Report& report, JobState state, std::vector<WatchEvent>& told);
  void tell(WatchEvent compile, std::vector<WatchEvent>& told);

  WatchOptions options_;
  std::map<Key, int> announced_;  // How many with that key.
  std::map<Key, double> held_since_;
  std::optional<int> steady_from_;       // As last told.
  std::optional<double> quiet_seconds_;  // Of the last compile.
  double last_busy_ = 0;
  WatchTotals totals_;
};

}  // namespace compilescope
