#pragma once

// What `fix --for` makes better. Each objective is one file in objectives/.

#include <optional>
#include <string_view>
#include <vector>

#include "experiment/trial_run.h"
#include "fix/judge.h"
#include "model/fix.h"
#include "remedies/remedies.h"

namespace compilescope {

class Lab;
class Referee;
struct Variant;

struct Objective {
  std::string_view name;
  std::vector<Round> rounds;  // The remedies that it draws on, in their order.
  // Returns what it kept, which the referee has run. Gives the report its trials and figures.
  Variant (*search)(Lab&, FixReport&) = nullptr;
  // Whether it times later starts and not the first, whose caches are then kept for them.
  bool times_later_starts = false;
  // Then it finds steps in a job without torch.compile too, and in one whose optimizer is idle.
  bool times_steps = false;
  // Whether `trial`, which has `added` on top of `reference` and does no harm, is better.
  Judgement (*by_counts)(const Report& reference, const Report& trial,
                         const std::vector<Change>& added) = nullptr;
  // The verdict that the times so far suggest instead, if any. It stands once more runs agree.
  std::optional<Judgement> (*by_times)(const Judgement& by_counts, const Measurement& before,
                                       const Measurement& after) = nullptr;

  // For runs of its own kind within search_by_counts, which it asks the referee for.
  // Each is called only for variants that ran through with the job's backend.

  // Adds to what the remedies of a round may look at.
  void (*examine)(Referee&, const Variant&, Round, Symptoms&) = nullptr;
  // The last word on a trial that was kept so far, or that `is_timed` and so may be kept by
  // its times alone, as the user's own patch is.
  Judgement (*confirm)(Referee&, const Variant& reference, const Variant& trial,
                       bool is_timed) = nullptr;
  // Adds its own figures. `best` is the unchanged job if nothing was kept.
  void (*describe)(Referee&, const Variant& best, FixReport&) = nullptr;
};

const Objective& warmup_objective();
const Objective& restart_objective();
const Objective& step_objective();

// The first is the default.
inline std::vector<const Objective*> objectives() {
  return {&warmup_objective(), &restart_objective(), &step_objective()};
}

}  // namespace compilescope
