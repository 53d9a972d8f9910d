#pragma once

// Finds a small set of changes in few runs: tries those of a round together, splits a group that
// fails, looks again at what remains, and in the end drops each change that is not needed.

#include <functional>
#include <utility>
#include <vector>

#include "fix/referee.h"
#include "model/fix.h"
#include "remedies/remedies.h"

namespace compilescope {

struct SearchPlan {
  std::vector<Round> rounds;
  std::function<Changes(Round, const Symptoms&)> propose;
  std::function<void(const TrialRecord&)> on_verdict;
  // An earlier run of the job with its backend, whose findings save running it to see them.
  const Report* recorded = nullptr;
  bool starts_with_costliest = false;
  bool tries_rivals = false;  // Of a kept change, where only times can tell which is better.
};

// Whether it is tried instead of what the rounds keep, and never within them.
bool is_rival(const Change& change);
// With a rival in the place of those that answer its findings.
Changes with_rival(const Changes& changes, const Change& rival);
bool edit_the_same_lines(const Change& a, const Change& b);

// What its runner throws passes through, and leaves what was learned until then.
class Search {
 public:
  Search(Referee& referee, SearchPlan plan) : referee_(referee), plan_(std::move(plan)) {}

  // Searches with Dynamo alone.
  void screen();
  // Tries what the screen kept with the job's backend, then whatever the screen could not see.
  void finish();
  // Instead of those two.
  void judge_given(const Change& change);

  // Its depth is Dynamo's where the changes were screened and no more.
  Variant best() const { return unproved_.empty() ? kept_ : Variant{unproved_, Depth::kDynamo}; }
  const ResultCheck& results() const { return results_; }
  const std::vector<TrialRecord>& trials() const { return trials_; }

 private:
  void run_rounds();
  void run_round(Round round);
  void try_with_hidden_breaks(Changes group);
  bool makes_way_for_others(Round round, const Changes& failed);
  void try_with_uncovered(const Changes& group);
  void try_group(const Changes& group);
  void try_halves(const Changes& group);
  // Whether parts of the group deserve a trial of their own.
  bool attempt(const Changes& group, bool is_timed = false);
  void try_rivals();
  void try_rival(const Variant& trial, const Change& rival);
  void drop_unneeded();
  void conclude(TrialRecord record, const Variant& trial);
  Changes proposals(Round round, const Variant& variant);
  Variant with(const Changes& group) const;

  Referee& referee_;
  SearchPlan plan_;
  Variant kept_;
  Changes unproved_;
  Changes tried_;
  Changes passed_over_;  // For harm that is known to be their own, or by the screen.
  ResultCheck results_;
  std::vector<TrialRecord> trials_;
};

}  // namespace compilescope
