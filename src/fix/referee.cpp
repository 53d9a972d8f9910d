#include "fix/referee.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/containers.h"
#include "base/wording.h"
#include "experiment/measurement.h"
#include "experiment/results.h"
#include "fix/other_sides.h"
#include "rules/cudagraphs/loss.h"

namespace compilescope {
namespace {

// Two runs of each side lie apart by chance too often to keep a change for that alone.
constexpr int kRunsToKeepByTimes = 3;
constexpr std::string_view kForNoise = "the unchanged job again, to see what differs by itself";

Variant again(Variant variant, int repetition = 1) {
  variant.repetition = repetition;
  return variant;
}

// A rewrite answers for what its own lines do, whichever of them still reach a graph.
bool is_rewritten(const Location& line, const Changes& changes, const Patch& patch) {
  const auto covers = [&](const Rewrite& rewrite) {
    return patch.find(line.file) == patch.find(rewrite.file) && line.line >= rewrite.line &&
           line.line <= rewrite.line + std::ranges::count(rewrite.before, '\n');
  };
  return std::ranges::any_of(
      changes, [&](const Change& change) { return std::ranges::any_of(change.rewrites, covers); });
}

// A recompile that shows only once another is cured.
std::string new_cause(const Report& reference, const Report& trial) {
  for (const Finding& finding : trial.findings) {
    if (finding.cause && std::ranges::count(reference.findings, finding.id, &Finding::id) == 0) {
      return "; now " + finding.title.substr(0, finding.title.find_last_not_of('.') + 1);
    }
  }
  return "";
}

// Why a change must be measured to keep its pace, whatever it gains.
std::optional<std::string> risk_to_step(const Report& reference, const Report& trial,
                                        const Changes& added) {
  if (makes_tradeoff(added, Tradeoff::kOneFunction)) {
    return "a function runs eagerly";
  }
  return cudagraph_loss(reference, trial);
}

}  // namespace

bool operator==(const Variant& a, const Variant& b) {
  return a.depth == b.depth && a.uses_eager_random == b.uses_eager_random &&
         a.repetition == b.repetition && a.start == b.start &&
         std::ranges::is_permutation(a.changes, b.changes);
}

std::vector<std::string> ids_of(const Changes& changes) {
  std::vector<std::string> ids(changes.size());
  std::ranges::transform(changes, ids.begin(), &Change::id);
  return ids;
}

Changes combined(Changes changes, const Changes& more) {
  for (const Change& change : more) {
    std::erase_if(changes, [&](const Change& earlier) { return earlier.id == change.id; });
    changes.push_back(change);
  }
  return changes;
}

Changes without(Changes changes, const Changes& others) {
  std::erase_if(changes, [&](const Change& change) { return has(others, change); });
  return changes;
}

const TrialRun& Referee::run(const Variant& variant, const std::string& purpose) {
  if (find(variant) == nullptr) {
    remember(variant, runner_(variant, purpose));
  }
  return *find(variant);
}

const TrialRun* Referee::find(const Variant& variant) const {
  const auto found =
      std::ranges::find_if(runs_, [&](const auto& entry) { return entry.first == variant; });
  return found == runs_.end() ? nullptr : found->second.get();
}

void Referee::remember(Variant variant, TrialRun run) {
  runs_.emplace_back(std::move(variant), std::make_unique<const TrialRun>(std::move(run)));
}

const TrialRun& Referee::unchanged() const {
  const TrialRun* proof = find({});
  return proof != nullptr ? *proof : *find({.depth = Depth::kDynamo});
}

Variant Referee::fresh(Variant variant) {
  return again(std::move(variant), ++last_repetition_);
}

std::optional<Judgement> Referee::harm_of(const Variant& reference, const Variant& trial) {
  const Changes added = without(trial.changes, reference.changes);
  const TrialRun& before = run(reference);
  const TrialRun& after = run(trial, "trying " + list_in_words(ids_of(added)));
  // Where one side is meant to compile nothing, there is nothing to compile less of.
  if (makes_tradeoff(trial.changes, Tradeoff::kNoCompile) || before.depth == Depth::kEager) {
    return failure_in(after);
  }
  return harm_in(before, after, added, lines_lost(reference, trial));
}

TrialRecord Referee::review(const Variant& reference, const Variant& trial,
                            FunctionRef<Judgement()> weigh) {
  const std::optional<Judgement> harm = harm_of(reference, trial);
  Judgement judgement = harm ? *harm : weigh();
  ResultCheck results = check_results(trial, judgement.is_kept());
  if (judgement.is_kept() && results.agreement == Agreement::kSame &&
      has_new_outputs(run(reference).observation.results, run(trial).observation.results)) {
    const ResultCheck own = compare_with({trial.changes, Depth::kEager}, trial, true);
    results = own.agreement == Agreement::kSame ? results : own;
  }
  if (judgement.is_kept()) {
    results =
        with_other_sides(*this, without(trial.changes, reference.changes), std::move(results));
  }
  return record_of(trial, std::move(judgement), std::move(results));
}

TrialRecord Referee::judge(const Variant& reference, const Variant& trial, bool is_timed) {
  if (const auto harm = harm_of(reference, trial)) {
    return record_of(trial, *harm, check_results(trial, false));
  }
  const Changes added = without(trial.changes, reference.changes);
  const TrialRun& before = run(reference);
  const TrialRun& after = run(trial);
  const bool has_times = trial.depth == Depth::kBackend && before.failure.empty();
  Judgement judgement = before.failure.empty()
                            ? objective_.by_counts(before.report, after.report, added)
                            : Judgement{TrialVerdict::kKept, "the job runs through"};
  if (!judgement.is_kept()) {
    judgement.reason += new_cause(before.report, after.report);
  }
  ResultCheck results = check_results(trial, judgement.is_kept() || is_timed);
  if (has_times && results.agreement != Agreement::kDifferent) {
    const bool was_kept = judgement.is_kept();
    // Saving its work may well slow the first start.
    if (!makes_tradeoff(added, Tradeoff::kSavedWork)) {
      judgement = weigh_times(reference, trial, std::move(judgement),
                              is_timed && !objective_.times_later_starts,
                              risk_to_step(before.report, after.report, added));
    }
    const bool is_open = is_timed && judgement.verdict == TrialVerdict::kNoGain;
    if (objective_.confirm != nullptr && (judgement.is_kept() || is_open)) {
      judgement = objective_.confirm(*this, reference, trial, is_timed);
    }
    results = judgement.is_kept() && !was_kept ? check_results(trial, true) : results;
  }
  if (judgement.is_kept() && trial.depth == Depth::kBackend) {
    results = with_other_sides(*this, trial.changes, std::move(results));
  }
  return record_of(trial, std::move(judgement), std::move(results));
}

TrialRecord Referee::judge_without(const Variant& reference, const Variant& trial) {
  const TrialRun& before = run(reference);
  const TrialRun& after =
      run(trial, "leaving out " + list_in_words(ids_of(without(reference.changes, trial.changes))));
  const bool is_as_good = compare_counts(before.report.totals, after.report.totals) <= 0 &&
                          !cudagraph_loss(before.report, after.report);
  const Judgement judgement =
      harm_in(before, after, {}, lines_lost(reference, trial))
          .value_or(Judgement{is_as_good ? TrialVerdict::kKept : TrialVerdict::kNoGain,
                              count_changes(before.report.totals, after.report.totals)});
  return record_of(trial, judgement, check_results(trial, judgement.is_kept()));
}

std::pair<Measurement, Measurement> Referee::time(const Variant& reference, const Variant& trial,
                                                  int runs) {
  auto duel = std::ranges::find_if(duels_, [&](const Duel& known) {
    return known.reference == reference && known.trial == trial;
  });
  if (duel == duels_.end()) {
    duel = duels_.insert(duel, {reference, trial, {&run(reference).report}, {&run(trial).report}});
  }
  while (std::ssize(duel->after) < runs) {
    const TrialRun& before = run(fresh(reference), "timing the job without the change");
    const TrialRun& after = run(fresh(trial), "timing it with the change");
    duel->before.push_back(&before.report);
    duel->after.push_back(&after.report);
  }
  return {measure(duel->before), measure(duel->after)};
}

std::vector<Location> Referee::lines_lost(const Variant& reference, const Variant& trial) {
  const TrialRun& after = run(trial);
  std::vector<Location> lost = lost_lines(run(reference), after);
  const Changes added = without(trial.changes, reference.changes);
  std::erase_if(lost, [&](const Location& line) { return is_rewritten(line, added, after.patch); });
  if (lost.empty() || !after.failure.empty() || after.report.totals.graphs.value_or(0) == 0) {
    return lost;
  }
  // Lines do not depend on the backend, so any second run of the same job shows which come and go.
  const bool was_screened = find({reference.changes, Depth::kDynamo}) != nullptr;
  const Variant twin = was_screened && trial.depth == Depth::kBackend
                           ? Variant{reference.changes, Depth::kDynamo}
                           : again(reference);
  const std::vector<Location> unsteady =
      lost_lines(run(reference), run(twin, std::string(kForNoise)));
  std::erase_if(lost, [&](const Location& line) { return has(unsteady, line); });
  return lost;
}

Judgement Referee::weigh_times(const Variant& reference, const Variant& trial, Judgement by_counts,
                               bool is_timed, const std::optional<std::string>& risk) {
  const bool is_open = by_counts.is_kept() ? risk.has_value() : is_timed;
  int runs =
      std::max(is_open ? kFewestRuns : 1, by_counts.is_kept() || is_timed ? first_starts() : 1);
  for (;; ++runs) {
    const auto [before, after] = time(reference, trial, runs);
    const Speed step = payoff_of(before, after).step;
    if (risk && by_counts.is_kept() && step == Speed::kUnknown) {
      return {TrialVerdict::kNoGain, *risk + ", and the steady step was not shown to be no slower"};
    }
    if (risk && step == Speed::kSlower) {
      return {TrialVerdict::kSlower,
              *risk + ", and " + time_change("the steady step", before.step, after.step)};
    }
    const std::optional<Judgement> by_times = objective_.by_times(by_counts, before, after);
    // What the counts refuse already is not timed again only to be refused for another reason.
    if (!by_times || (runs < kFewestRuns && !by_counts.is_kept() && !by_times->is_kept())) {
      return by_counts;
    }
    if (runs >= (by_times->is_kept() ? kRunsToKeepByTimes : kFewestRuns)) {
      return *by_times;
    }
  }
}

ResultCheck Referee::check_results(const Variant& trial, bool is_worth_runs) {
  if (!run(trial).failure.empty()) {
    return {Agreement::kNotVerified, "the job did not run through"};
  }
  if (run({.depth = trial.depth}).failure.empty()) {
    return compare_with({.depth = trial.depth}, trial, is_worth_runs);
  }
  ResultCheck check = compare_with({.depth = Depth::kEager}, trial, is_worth_runs);
  check.detail += ", against the eager run";
  return check;
}

ResultCheck Referee::compare_with(Variant reference, const Variant& trial, bool is_worth_runs) {
  std::string condition;
  const auto results_of = [&](const Variant& variant, std::string_view purpose) {
    return &run(variant, std::string(purpose)).observation.results;
  };
  const std::vector<Results>* expected = results_of(reference, "the job in eager mode");
  const std::vector<Results>* found = results_of(trial, "");
  const std::string_view rounding =
      makes_tradeoff(trial.changes, Tradeoff::kPrecision) ? "tf32" : "";
  ResultCheck check = compare_results(*expected, *found, nullptr, rounding);
  if (check.agreement == Agreement::kDifferent && !is_worth_runs) {
    return {Agreement::kNotVerified, "the results differ, perhaps only by chance"};
  }
  reference.start = trial.start;
  if (check.agreement == Agreement::kDifferent && may_draw_other_random_numbers(trial)) {
    reference.uses_eager_random = reference.depth != Depth::kEager;
    expected = results_of(reference, "the unchanged job, with eager's random numbers");
    found = results_of({trial.changes, trial.depth, true, 0, trial.start},
                       "the trial, with eager's random numbers");
    check = compare_results(*expected, *found, nullptr, rounding);
    condition += ", with eager's random numbers in both runs";
  }
  if (check.agreement == Agreement::kDifferent) {
    check = compare_results(*expected, *found, results_of(again(reference), kForNoise), rounding);
  }
  check.detail += condition;
  return check;
}

// Inductor draws one seed a graph, so other graphs give other dropout masks. A job that gives the
// same results without it draws none.
bool Referee::may_draw_other_random_numbers(const Variant& trial) const {
  const auto uses_inductor = [](const TrialRun* run) {
    return run != nullptr && run->depth == Depth::kBackend &&
           has(backends_of(run->report), "inductor");
  };
  if (trial.depth != Depth::kBackend || !(uses_inductor(find(trial)) || uses_inductor(find({})))) {
    return false;
  }
  const TrialRun* screened = find({.depth = Depth::kDynamo});
  return screened == nullptr || !uses_inductor(find({})) ||
         compare_results(screened->observation.results, find({})->observation.results, nullptr)
                 .agreement != Agreement::kSame;
}

TrialRecord Referee::record_of(const Variant& trial, Judgement judgement, ResultCheck results) {
  if (results.agreement == Agreement::kDifferent) {
    judgement = {TrialVerdict::kChangedResults, results.detail};
  }
  const TrialRun& after = run(trial);
  const bool is_screen = trial.depth == Depth::kDynamo;
  return {.changes = ids_of(trial.changes),
          .verdict = judgement.verdict,
          .reason = std::move(judgement.reason),
          .results = std::move(results),
          .is_screen = is_screen,
          .measurement = is_screen ? counts_of(after.report) : measure({&after.report}),
          .folder = after.folder.string()};
}

ResultCheck results_against(Referee& referee, const Variant& expected, const TrialRun& found,
                            const std::string& purpose) {
  const TrialRun& reference = referee.run(expected, purpose);
  if (!reference.failure.empty()) {
    return {Agreement::kNotVerified, "without the fix too, " + reference.failure};
  }
  if (!found.failure.empty()) {
    return {Agreement::kDifferent, found.failure};
  }
  const std::vector<Results>& results = reference.observation.results;
  ResultCheck check = compare_results(results, found.observation.results, nullptr);
  if (check.agreement == Agreement::kDifferent) {
    const TrialRun& rerun =
        referee.run(again(expected), purpose + ", to see what differs by itself");
    check = compare_results(results, found.observation.results, &rerun.observation.results);
  }
  return check;
}

}  // namespace compilescope
