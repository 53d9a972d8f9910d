#pragma once

// Runs the job for a search: numbers the runs, gives each its caches, and holds all to the budget.

#include <exception>
#include <optional>
#include <string>
#include <vector>

#include "fix/find_fix.h"
#include "fix/referee.h"
#include "fix/schedule.h"
#include "job/signals.h"

namespace compilescope {

// Thrown through the search when the budget or the user ends it.
struct CutShort : std::exception {};

template <typename Work>
bool is_completed(const Work& work) {
  try {
    work();
    return true;
  } catch (const CutShort&) {
    return false;
  }
}

class Lab {
 public:
  // It notes in `report` the number of runs, how they ended, and what was withheld.
  Lab(const FixOptions& options, FixReport& report);

  const FixOptions& options() const { return options_; }
  Referee& referee() { return referee_; }
  Schedule& schedule() { return schedule_; }
  int steps() const { return steps_; }

  // Throws Error if the job cannot be judged.
  void run_first();
  // Null until that has succeeded.
  const TrialRun* first() const { return first_; }
  bool can_screen(const Report& report) const;
  // For a job that does not use torch.compile, the change that makes it do so.
  const std::optional<Change>& first_compile() const { return first_compile_; }

  Changes allowed_changes(Round round, const Symptoms& symptoms);

  // For runs that the referee does not start: the first announces one, and the second takes it in.
  TrialSpec prepare(const Variant& variant, const std::string& purpose, int steps);
  void complete(const Variant& variant, TrialRun& trial);

 private:
  TrialRun run(const Variant& variant, const std::string& purpose);
  TrialRun run_unchanged();
  void stop_if_due(bool is_out_of_time);
  std::optional<TrialCaches> caches_for(const Variant& variant) const;
  bool needs_stand_in(const Variant& variant) const;

  const FixOptions& options_;
  FixReport& report_;
  const SignalWatch signals_;
  Schedule schedule_;
  int steps_;
  double time_limit_;
  Referee referee_;
  const TrialRun* first_ = nullptr;
  std::vector<Script> scripts_;
  std::optional<Change> first_compile_;
  bool has_idle_optimizer_ = false;
};

}  // namespace compilescope
