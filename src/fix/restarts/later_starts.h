#pragma once

// The starts that follow a trial's first, on the caches that it filled.

#include <string>
#include <vector>

#include "fix/referee.h"

namespace compilescope {

// Each has other seeds, as real ones have.
class LaterStarts {
 public:
  LaterStarts(Referee& referee, Changes changes);

  bool has_lasting_cache() const { return caches_ == Caches::kLastingOnly; }
  const TrialRun& first_start() const { return referee_.run({changes_}); }
  // The second start, or the third where a remedy has yet to learn from the second.
  const TrialRun& restart() const { return at(number_); }
  // `number` is 2 for the second start.
  Variant variant(int number) const;
  const TrialRun& at(int number) const;
  int number() const { return number_; }
  // The warm-up is that of `runs` restarts.
  StartFigures figures(int runs = 1) const;

 private:
  Referee& referee_;
  Changes changes_;
  Caches caches_;
  int number_ = 2;
};

StartFigures figures_of(const TrialRun& start);
// What the patch's own code warned of in the job's output.
std::vector<std::string> cache_warnings_of(const TrialRun& start);

// Of `runs` restarts each, taken in turns so that both meet the same load.
Speed compare_restarts(const LaterStarts& before, const LaterStarts& after, int runs);

}  // namespace compilescope
