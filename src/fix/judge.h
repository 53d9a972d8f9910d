#pragma once

// What no objective accepts: a change that breaks the job, compiles less of it, or never stops
// compiling.

#include <optional>
#include <string>
#include <vector>

#include "experiment/trial_run.h"
#include "model/fix.h"

namespace compilescope {

struct Judgement {
  TrialVerdict verdict = TrialVerdict::kKept;
  std::string reason;  // A clause.

  bool is_kept() const { return verdict == TrialVerdict::kKept; }
};

bool makes_tradeoff(const std::vector<Change>& changes, Tradeoff tradeoff);

// The backends that the job asked for, whether or not they ran.
std::vector<std::string> backends_of(const Report& report);

// Whether the run ends with more quiet steps than ever lay between two compiles.
bool settles(const Report& report);

// The lines that were in the graphs of `reference`, and are in none of `trial`.
std::vector<Location> lost_lines(const TrialRun& reference, const TrialRun& trial);

// Empty if the job ran through.
std::optional<Judgement> failure_in(const TrialRun& trial);
// Why `trial`, which has `added` on top of `reference` and `lost` those lines, must be refused.
std::optional<Judgement> harm_in(const TrialRun& reference, const TrialRun& trial,
                                 const std::vector<Change>& added,
                                 const std::vector<Location>& lost);

// Negative if `after` is better. The weightiest count that differs decides.
std::int64_t compare_counts(const Totals& before, const Totals& after);
// "compiles 4 → 1"
std::string count_changes(const Totals& before, const Totals& after);

}  // namespace compilescope
