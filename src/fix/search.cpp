#include "fix/search.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/containers.h"

namespace compilescope {
namespace {

// A cure can uncover trouble that the first guard or break had hidden.
constexpr int kPassesPerRound = 3;
// Breaks hide each other one by one, and each pass cures at least one.
constexpr int kPassesForBreaks = 24;

double seconds_answered(const Changes& changes, const Report& report) {
  double seconds = 0;
  for (const Finding& finding : report.findings) {
    const auto answers = [&](const Change& change) { return has(change.findings, finding.id); };
    seconds += std::ranges::any_of(changes, answers) ? finding.seconds.value_or(0) : 0;
  }
  return seconds;
}

bool is_rewrite(const Change& change) {
  return !change.rewrites.empty();
}

// A rewrite's line was seen to break. If none breaks now and nothing else was meant for that line,
// no trial has to show that it is needed.
bool is_only_cure(const Change& change, const Changes& kept, const Report& report) {
  const auto answers_too = [&](const Change& other) {
    return other != change &&
           (other.tradeoff != Tradeoff::kNone ||
            std::ranges::find_first_of(other.findings, change.findings) != other.findings.end());
  };
  return is_rewrite(change) && report.totals.break_events == 0 &&
         std::ranges::none_of(kept, answers_too);
}

}  // namespace

bool is_rival(const Change& change) {
  return change.tradeoff == Tradeoff::kStaticVersions;
}

Changes with_rival(const Changes& changes, const Change& rival) {
  Changes others = changes;
  std::erase_if(others, [&](const Change& other) {
    return std::ranges::find_first_of(other.findings, rival.findings) != other.findings.end();
  });
  return combined(std::move(others), {rival});
}

bool edit_the_same_lines(const Change& a, const Change& b) {
  return a.id != b.id && std::ranges::any_of(a.edits, [&](const SourceEdit& edit) {
           return std::ranges::any_of(b.edits, std::bind_front(collide, edit));
         });
}

void Search::screen() {
  kept_.depth = Depth::kDynamo;
  run_rounds();
  drop_unneeded();
}

void Search::finish() {
  const Changes screened = std::exchange(kept_, {}).changes;
  unproved_ = screened;
  passed_over_ = tried_;
  std::erase_if(passed_over_, [&](const Change& change) { return has(screened, change); });
  try_group(screened);
  run_rounds();
  if (kept_ != Variant{screened}) {
    drop_unneeded();
  }
  if (plan_.tries_rivals || kept_.changes.empty()) {
    try_rivals();
  }
}

void Search::judge_given(const Change& change) {
  attempt({change}, true);
}

void Search::run_rounds() {
  if (plan_.starts_with_costliest) {
    const TrialRun* priced = referee_.find({});
    const Report& prices = priced == nullptr ? *plan_.recorded : priced->report;
    const Round costliest = std::ranges::max(plan_.rounds, {}, [&](Round round) {
      // Giving up is never the first thing to try, whatever it would save.
      return round < Round::kBlocks ? seconds_answered(proposals(round, kept_), prices) : 0;
    });
    Changes group = proposals(costliest, kept_);
    std::ranges::stable_sort(group, std::greater(), [&](const Change& change) {
      return seconds_answered({change}, prices);
    });
    try_group(group);
  }
  for (const Round round : plan_.rounds) {
    run_round(round);
  }
}

void Search::run_round(Round round) {
  const bool cures_breaks = round == Round::kWholeGraphs;
  for (int pass = 0; pass < (cures_breaks ? kPassesForBreaks : kPassesPerRound); ++pass) {
    const Variant start = kept_;
    const Changes group = proposals(round, start);
    if (!group.empty()) {
      const bool deserves_split = attempt(group);
      if (cures_breaks && kept_ == start) {
        try_with_hidden_breaks(group);
      }
      if (deserves_split && kept_ == start) {
        try_halves(group);
      }
    }
    if (kept_ == start) {
      try_with_uncovered(group);
    }
    if (kept_ == start && !makes_way_for_others(round, group)) {
      return;
    }
    // Blocks have recompiles of their own.
    round = round == Round::kBlocks ? Round::kFewerVersions : round;
  }
}

// While one break is left in a loop, curing those before it may gain nothing.
void Search::try_with_hidden_breaks(Changes group) {
  const Variant start = kept_;
  for (int depth = 0; depth < kPassesForBreaks && kept_ == start; ++depth) {
    const Changes uncovered = referee_.run(with(group)).failure.empty()
                                  ? proposals(Round::kWholeGraphs, with(group))
                                  : Changes();
    if (uncovered.empty()) {
      return;
    }
    group = combined(group, uncovered);
    attempt(group);
  }
}

// Only one rewrite of a line is proposed at a time, so another may follow one that failed.
bool Search::makes_way_for_others(Round round, const Changes& failed) {
  for (const Change& change : failed) {
    if (is_rewrite(change)) {
      add_once(passed_over_, change);
    }
  }
  return !failed.empty() && std::ranges::any_of(proposals(round, kept_), [&](const Change& change) {
    return !has(failed, change);
  });
}

// PyTorch names one failed guard and stops at one error, so a gain may show only with a second
// cure.
void Search::try_with_uncovered(const Changes& group) {
  const TrialRun* tried = group.empty() ? nullptr : referee_.find(with(group));
  if (tried == nullptr || tried->failure.empty() != referee_.run(kept_).failure.empty()) {
    return;
  }
  const Changes known = proposals(Round::kFewerVersions, kept_);
  Changes uncovered = proposals(Round::kFewerVersions, with(group));
  std::erase_if(uncovered, [&](const Change& change) { return has(known, change); });
  if (!uncovered.empty()) {
    attempt(combined(group, uncovered));
  }
}

void Search::try_group(const Changes& group) {
  if (!group.empty() && attempt(group)) {
    try_halves(group);
  }
}

void Search::try_halves(const Changes& group) {
  if (group.size() == 1) {
    passed_over_.push_back(group.front());
    return;
  }
  const auto middle = group.begin() + (std::ssize(group) + 1) / 2;
  try_group({group.begin(), middle});
  try_group({middle, group.end()});
}

bool Search::attempt(const Changes& group, bool is_timed) {
  const Variant trial = with(group);
  if (referee_.find(trial) != nullptr) {
    return trial != kept_;  // Refused before.
  }
  TrialRecord record = referee_.judge(kept_, trial, is_timed);
  const Totals& before = referee_.run(kept_).report.totals;
  const Totals& after = record.measurement.totals;
  const bool changed_nothing = record.verdict == TrialVerdict::kNoGain &&
                               compare_counts(before, after) == 0 &&
                               before.captured_ops == after.captured_ops;
  record.added = ids_of(group);
  conclude(std::move(record), trial);
  return kept_ != trial && !changed_nothing;
}

void Search::try_rivals() {
  const TrialRun* unchanged = referee_.find({});
  for (const Round round : unchanged == nullptr ? std::vector<Round>() : plan_.rounds) {
    Changes rivals = plan_.propose(round, unchanged->symptoms({}));
    std::erase_if(rivals, std::not_fn(is_rival));
    for (const Change& rival : rivals) {
      try_rival({with_rival(kept_.changes, rival), kept_.depth}, rival);
    }
  }
}

// Only times can keep a rival, but a screen can refuse it and so save the timed runs.
void Search::try_rival(const Variant& trial, const Change& rival) {
  const Variant unchanged{.depth = Depth::kDynamo};
  const Variant screen{trial.changes, Depth::kDynamo};
  const bool is_hopeless = referee_.find(unchanged) != nullptr &&
                           !settles(referee_.run(screen, "trying " + rival.id).report);
  TrialRecord record =
      is_hopeless ? referee_.judge(unchanged, screen) : referee_.judge(kept_, trial, true);
  record.added = {rival.id};
  conclude(std::move(record), is_hopeless ? screen : trial);
}

void Search::drop_unneeded() {
  if (makes_tradeoff(kept_.changes, Tradeoff::kSavedWork)) {
    return;  // The counts of a first start do not show its gain, and its proofs are for this set.
  }
  // Of two that cure the same, the one that cures more stays, or else the rewrite.
  Changes candidates = kept_.changes;
  if (std::ranges::any_of(candidates, is_rewrite)) {
    std::ranges::stable_sort(candidates, {}, [](const Change& change) {
      return std::pair(change.findings.size(), is_rewrite(change));
    });
  }
  for (const Change& change : candidates) {
    // What blocks gain is not in the counts, and their own trial has shown it.
    if (change.tradeoff == Tradeoff::kOutsideBlocks || kept_.changes.size() == 1 ||
        is_only_cure(change, kept_.changes, referee_.run(kept_).report)) {
      continue;
    }
    Variant trial = kept_;
    std::erase(trial.changes, change);
    const bool is_known = referee_.find(trial) != nullptr;
    TrialRecord record = referee_.judge_without(kept_, trial);
    record.dropped = {change.id};
    if (!is_known || record.verdict == TrialVerdict::kKept) {
      conclude(std::move(record), trial);
    }
  }
}

void Search::conclude(TrialRecord record, const Variant& trial) {
  const bool is_kept = record.verdict == TrialVerdict::kKept;
  if (!std::exchange(unproved_, {}).empty()) {
    // The backend has the last word on what the screen kept.
    std::erase_if(trials_, [&](const TrialRecord& screen) {
      return screen.verdict == TrialVerdict::kKept &&
             (!is_kept || screen.changes == record.changes);
    });
  }
  for (const Change& change : trial.changes) {
    add_once(tried_, change);
  }
  if (is_kept) {
    kept_ = trial;
    results_ = record.results;
  }
  plan_.on_verdict(trials_.emplace_back(std::move(record)));
}

Changes Search::proposals(Round round, const Variant& variant) {
  const TrialRun* screened = referee_.find({.depth = Depth::kDynamo});
  const bool is_recorded =
      plan_.recorded != nullptr && screened != nullptr && referee_.find(variant) == nullptr;
  Changes group;
  for (Change& change :
       plan_.propose(round, is_recorded ? Symptoms{*plan_.recorded, screened->observation.facts, {}}
                                        : referee_.run(variant).symptoms(variant.changes))) {
    const auto collides = std::bind_front(edit_the_same_lines, change);
    if (!is_rival(change) && !has(passed_over_, change) && !has(variant.changes, change) &&
        std::ranges::none_of(combined(variant.changes, group), collides)) {
      group.push_back(std::move(change));
    }
  }
  return group;
}

Variant Search::with(const Changes& group) const {
  return {combined(kept_.changes, group), kept_.depth};
}

}  // namespace compilescope
