#pragma once

// Two sets of changes, timed pair after pair until there is a decision.

#include <optional>
#include <string>
#include <vector>

#include "fix/steps/decision.h"
#include "fix/steps/step_timer.h"
#include "model/step_outcome.h"

namespace compilescope {

// One way to run the job.
struct Contender {
  Changes changes;
  std::optional<double> warmup_seconds;  // With empty caches, once that is known.
};

class Race {
 public:
  Race(Lab& lab, StepTimer& timer, Contender before, Changes after);

  // The pair that also gives the results of `after`, and tells what it adds to the warm-up.
  const Lap& open(const std::string& purpose);
  // These two add pairs until they can tell. A run that fails ends them too.
  bool adopts(const std::string& purpose);
  bool confirms(const std::string& purpose);
  // Of the pairs so far.
  bool is_proved() const;
  double merit(double ratio) const;

  // Runs `after` with empty caches, unless its warm-up is known.
  void learn_warmup();
  // The same two, without the pairs so far, since these chose `after`.
  Race afresh(Contender before) const;

  const Contender& after() const { return after_; }
  const std::vector<Lap>& laps() const { return laps_; }
  // Empty until a pair was timed.
  std::optional<StepComparison> comparison() const;

 private:
  bool add_lap(const std::string& purpose, bool samples_results = false);
  StepSide side_of(Variant Lap::* side, const Contender& contender) const;

  Lab* lab_;
  StepTimer* timer_;
  Contender before_;
  Contender after_;
  std::vector<Lap> laps_;
  std::vector<double> ratios_;
};

std::optional<std::int64_t> peak_bytes_of(const TrialRun& run);

}  // namespace compilescope
