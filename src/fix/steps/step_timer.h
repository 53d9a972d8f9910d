#pragma once

// Times the steady steps of two sets of changes in one pair of runs. Unless they have had a cold
// start, they share the unchanged job's caches, and so compile only what they alter, and only once.

#include <optional>
#include <string>
#include <vector>

#include "fix/lab.h"

namespace compilescope {

// Which steps of a job are timed.
struct Pace {
  int first_step = 0;
  int steps = 0;
  int steps_per_turn = 1;

  int end() const { return first_step + steps; }
};

// Empty if the job ends too soon. `most_steps` is the user's limit.
std::optional<Pace> pace_of(const TrialRun& unchanged, std::optional<int> most_steps);

struct Lap {
  Variant before;  // The referee has both runs, or else `after` failed and this is the first run.
  Variant after;
  std::optional<double> ratio;  // Empty if a run failed, or has too few steps or other ones.
  bool was_repeated = false;    // So what was new to the caches was so no longer.
};

class StepTimer {
 public:
  StepTimer(Lab& lab, Pace pace) : lab_(lab), pace_(pace) {}

  // The run's observation has the survey, unless it failed.
  const TrialRun& survey(const Changes& changes);

  // With `samples_results`, for a verdict on them, the first steps of both runs take a bit longer.
  Lap time(const Changes& before, const Changes& after, const std::string& purpose,
           bool samples_results);

  bool takes_turns() const { return takes_turns_; }
  std::optional<Timing> step_of(const TrialRun& run) const;
  // What a pair of runs takes if nothing is left to compile.
  double lap_seconds() const { return 2 * quickest_run_seconds_; }

 private:
  Variant warm(const Changes& changes) const;
  TrialSpec prepare(const Variant& variant, const std::string& purpose, bool samples_results);
  const TrialRun& keep(const Variant& variant, TrialRun run);
  std::vector<double> timed_steps(const TrialRun& run) const;

  Lab& lab_;
  Pace pace_;
  bool takes_turns_ = false;
  int laps_ = 0;
  double quickest_run_seconds_ = 0;
};

}  // namespace compilescope
