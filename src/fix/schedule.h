#pragma once

// The time that `fix` has, and the time that it expects to need.

#include <chrono>
#include <map>
#include <optional>

#include "experiment/trial_run.h"

namespace compilescope {

class Schedule {
 public:
  explicit Schedule(std::optional<double> budget_seconds) : budget_(budget_seconds) {}

  // From the costs of a run with the backend, the time of one depth gives that of the other.
  void learn_backend_cost(const Report& report);
  void note(Depth depth, double seconds);
  void plan(int screens, int backend_runs);
  // Counts the budget as spent this much sooner, so that what was found can still be confirmed.
  void hold_back(double seconds) { held_back_ = seconds; }

  bool is_spent() const { return seconds_in_budget() <= 0; }
  // Whether a screen would leave time to prove what it finds.
  bool has_time_to_screen() const;
  // For the planned runs, of which one at `depth` starts now. Empty before any run was timed.
  std::optional<double> seconds_to_go(Depth depth) const;

 private:
  using Clock = std::chrono::steady_clock;

  double seconds_in_budget() const;
  double seconds_of(Depth depth) const;

  Clock::time_point start_ = Clock::now();
  std::optional<double> budget_;
  double held_back_ = 0;
  double backend_seconds_ = 0;
  std::map<Depth, double> last_seconds_;
  int screens_ = 0;
  int backend_runs_ = 0;
};

}  // namespace compilescope
