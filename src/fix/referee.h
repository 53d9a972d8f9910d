#pragma once

// Gives one set of changes its verdict against another. It starts a run only when a verdict needs
// it: the unchanged job's noise is measured once something differs, and times once they matter.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/function_ref.h"
#include "experiment/trial_run.h"
#include "fix/judge.h"
#include "fix/objective.h"
#include "model/fix.h"

namespace compilescope {

using Changes = std::vector<Change>;

// How a start differs from a trial's first.
struct Start {
  Caches caches = Caches::kEmpty;  // Those of the first start with the same changes.
  int seed = 0;
  std::optional<Change> edit;  // Made since.
  bool doubles_batch = false;

  friend bool operator==(const Start&, const Start&) = default;
};

// One way to run the job.
struct Variant {
  Changes changes;
  Depth depth = Depth::kBackend;
  bool uses_eager_random = false;
  int repetition = 0;
  Start start;

  friend bool operator==(const Variant& a, const Variant& b);
};

// Runs the job. `purpose` is for progress: "trying dynamic-sizes". May throw to end the search.
using Runner = std::function<TrialRun(const Variant&, const std::string& purpose)>;

std::vector<std::string> ids_of(const Changes& changes);
// A change takes the place of an earlier one with its id.
Changes combined(Changes changes, const Changes& more);
Changes without(Changes changes, const Changes& others);

class Referee {
 public:
  // A verdict that keeps a change rests on at least `repeat` runs of each side.
  Referee(const Objective& objective, Runner runner, int repeat)
      : objective_(objective), runner_(std::move(runner)), repeat_(repeat) {}

  int repeat() const { return repeat_; }
  // How many of those are first starts.
  int first_starts() const { return objective_.times_later_starts ? 1 : repeat_; }

  // Each variant is run once. The result lives as long as the referee.
  const TrialRun& run(const Variant& variant, const std::string& purpose = "the unchanged job");
  const TrialRun* find(const Variant& variant) const;
  // With the backend, unless there is only a screen.
  const TrialRun& unchanged() const;
  void remember(Variant variant, TrialRun run);
  // One that equals no other, for another run of the same kind.
  Variant fresh(Variant variant);

  // Whether `trial` is better than `reference`. With `is_timed`, it may be so by its times alone,
  // and they are measured even if one run of each shows no sign of that.
  TrialRecord judge(const Variant& reference, const Variant& trial, bool is_timed = false);
  // Leaves "better" to `weigh`, which is asked only if `trial` does no harm.
  TrialRecord review(const Variant& reference, const Variant& trial,
                     FunctionRef<Judgement()> weigh);
  // Whether `trial`, which lacks a change, does as well by every count.
  TrialRecord judge_without(const Variant& reference, const Variant& trial);

  // Of at least `runs` runs each, taken in turns so that both meet the same load.
  std::pair<Measurement, Measurement> time(const Variant& reference, const Variant& trial,
                                           int runs);
  // Those that the unchanged job compiles every time.
  std::vector<Location> lines_lost(const Variant& reference, const Variant& trial);

 private:
  struct Duel {
    Variant reference;
    Variant trial;
    std::vector<const Report*> before;
    std::vector<const Report*> after;
  };

  Judgement weigh_times(const Variant& reference, const Variant& trial, Judgement by_counts,
                        bool is_timed, const std::optional<std::string>& risk);
  std::optional<Judgement> harm_of(const Variant& reference, const Variant& trial);
  ResultCheck check_results(const Variant& trial, bool is_worth_runs);
  ResultCheck compare_with(Variant reference, const Variant& trial, bool is_worth_runs);
  bool may_draw_other_random_numbers(const Variant& trial) const;
  TrialRecord record_of(const Variant& trial, Judgement judgement, ResultCheck results);

  const Objective& objective_;
  Runner runner_;
  int repeat_;
  int last_repetition_ = 1;  // 1 is the unchanged job's second run, for its noise.
  std::vector<std::pair<Variant, std::unique_ptr<const TrialRun>>> runs_;
  std::vector<Duel> duels_;
};

// Compares with a run of `expected`, and with a second one if that is needed to tell noise.
ResultCheck results_against(Referee& referee, const Variant& expected, const TrialRun& found,
                            const std::string& purpose);

}  // namespace compilescope
