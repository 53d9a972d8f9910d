// `fix --for restart`: less work at every start after the first, and never a stale result.

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "base/containers.h"
#include "base/strings.h"
#include "experiment/measurement.h"
#include "fix/count_search.h"
#include "fix/objective.h"
#include "fix/referee.h"
#include "fix/restarts/later_starts.h"
#include "fix/restarts/staleness.h"
#include "read/messages/cache_bypass.h"
#include "rules/caches/misses.h"
#include "rules/caches/outcome.h"

namespace compilescope {
namespace {

// Two restarts of each side lie apart by chance too often to decide by them alone.
constexpr int kRestartsToDecide = 3;

Judgement by_first_start(const Report& reference, const Report& trial, const Changes& added) {
  return makes_tradeoff(added, Tradeoff::kSavedWork)
             ? Judgement{}
             : warmup_objective().by_counts(reference, trial, added);
}

bool has_cacheable_graphs(const TrialRun& first_start) {
  return figures_of(first_start).missed > 0;
}

std::vector<MissGroup> misses_of(const LaterStarts& starts) {
  const Run& earlier =
      (starts.number() > 2 ? starts.at(starts.number() - 1) : starts.first_start()).report.run;
  return group_misses(explain_cache_misses(earlier, starts.restart().report.run));
}

void examine_restart(Referee& referee, const Variant& variant, Round round, Symptoms& symptoms) {
  if (round < Round::kLastingCache) {
    return;
  }
  const LaterStarts starts(referee, variant.changes);
  RestartFacts& facts = symptoms.restart.emplace();
  facts.has_cacheable_graphs = has_cacheable_graphs(starts.first_start());
  if (round != Round::kStableKeys) {
    return;
  }
  const Report& restart = starts.restart().report;
  facts.recompiles_for_sizes =
      std::ranges::count(restart.findings, Cause::kShape, &Finding::cause) > 0;
  facts.misses_for_inputs = std::ranges::any_of(misses_of(starts), [](const MissGroup& group) {
    const MissCause cause = group.first.reasons.front().cause;
    return cause == MissCause::kInput || cause == MissCause::kConstant;
  });
  for (const Process& process : restart.run.processes) {
    for (const Compile& compile : process.compiles) {
      if (is_miss(cache_outcome(process, compile))) {
        const CacheLookup* bypass = bypass_of(compile);
        facts.has_unkeyed_pass |= bypass != nullptr && is_custom_pass_bypass(bypass->reason);
        facts.has_cache_off |= is_cache_off(compile);
        facts.awaits_backward |= awaits_backward(compile);
      }
    }
  }
}

std::string work_change(const StartFigures& before, const StartFigures& after) {
  std::vector<std::string> changes;
  if (before.missed != after.missed) {
    changes.push_back(fmt::format("cache misses {} → {}", before.missed, after.missed));
  }
  if (before.traced != after.traced) {
    changes.push_back(fmt::format("compiles {} → {}", before.traced, after.traced));
  }
  return changes.empty() ? "no count changed at a restart" : "at a restart, " + join(changes, ", ");
}

// Less work is a gain unless the times deny it. Without that, only the times can show one.
Judgement weigh_restarts(const LaterStarts& before, const LaterStarts& after) {
  const StartFigures was = before.figures();
  const StartFigures is = after.figures();
  const auto order = std::tie(is.missed, is.traced) <=> std::tie(was.missed, was.traced);
  if (std::is_gt(order)) {
    return {TrialVerdict::kNoGain, work_change(was, is)};
  }
  const bool lasts_now = after.has_lasting_cache() && !before.has_lasting_cache() &&
                         has_cacheable_graphs(after.first_start());
  const bool gains = std::is_lt(order) || lasts_now;
  const bool looks_faster = was.warmup && is.warmup && is.warmup->seconds < was.warmup->seconds;
  // Misses cost more with an empty temporary folder, where the other side would compile everything.
  const bool is_like_for_like = !lasts_now || is.missed == 0;
  if (gains != looks_faster && is_like_for_like) {
    const Speed speed = compare_restarts(before, after, kRestartsToDecide);
    if (speed == Speed::kSlower || speed == Speed::kFaster) {
      return {speed == Speed::kFaster ? TrialVerdict::kKept : TrialVerdict::kSlower,
              time_change("a restart's warm-up", before.figures(kRestartsToDecide).warmup,
                          after.figures(kRestartsToDecide).warmup)};
    }
  }
  return {gains ? TrialVerdict::kKept : TrialVerdict::kNoGain,
          lasts_now && std::is_eq(order) ? "the cache outlives the temporary folder"
                                         : work_change(was, is)};
}

// What goes round PyTorch's own keys or guards must be shown to be right, not merely not be caught.
bool needs_proof(const Changes& changes) {
  return std::ranges::any_of(changes, [](const Change& change) {
    return change.tradeoff == Tradeoff::kSavedWork && !change.assumption.empty();
  });
}

std::optional<Judgement> staleness_in(Referee& referee, const Changes& changes) {
  for (const RestartCheck& check : check_for_staleness(referee, changes)) {
    const std::string reason = fmt::format("{}, {}", check.occasion, check.results.detail);
    if (check.results.agreement == Agreement::kDifferent) {
      return Judgement{TrialVerdict::kChangedResults, reason};
    }
    if (check.results.agreement == Agreement::kNotVerified && needs_proof(changes)) {
      return Judgement{TrialVerdict::kNoGain, "it cannot be proved safe: " + reason};
    }
  }
  return std::nullopt;
}

Judgement confirm_by_restart(Referee& referee, const Variant& reference, const Variant& trial,
                             bool is_timed) {
  const LaterStarts before(referee, reference.changes);
  const LaterStarts after(referee, trial.changes);
  if (!after.restart().failure.empty()) {
    return {TrialVerdict::kCrashed, "at a restart, " + after.restart().failure};
  }
  Judgement judgement = weigh_restarts(before, after);
  if (const auto warnings = cache_warnings_of(after.restart());
      !judgement.is_kept() && !warnings.empty()) {
    judgement.reason += "; " + warnings.front();
  }
  // For all that is known of it, the user's own patch may save work too.
  const bool saves_work = makes_tradeoff(trial.changes, Tradeoff::kSavedWork);
  if (!judgement.is_kept() || !(saves_work || is_timed)) {
    return judgement;
  }
  // Other cures cut the graphs anew, after which Inductor draws other random numbers.
  if (saves_work) {
    const ResultCheck results = results_against(referee, before.variant(after.number()),
                                                after.restart(), "that restart without the change");
    if (results.agreement == Agreement::kDifferent) {
      return {TrialVerdict::kChangedResults, "at a restart, " + results.detail};
    }
  }
  return staleness_in(referee, trial.changes).value_or(judgement);
}

void describe_restarts(Referee& referee, const Variant& best, FixReport& report) {
  const LaterStarts plain(referee, {});
  const LaterStarts cured(referee, best.changes);
  const TrialRun& first = plain.first_start();
  RestartSummary& summary =
      report.restart.emplace(RestartSummary{.first = figures_of(first),
                                            .plain = plain.figures(),
                                            .has_cacheable_graphs = has_cacheable_graphs(first),
                                            .has_lasting_cache = cured.has_lasting_cache()});
  if (const auto& caches = cured.first_start().caches) {
    summary.portable_file = caches->portable_file();
  }
  for (const MissGroup& group : misses_of(cured)) {
    const MissReason& reason = group.first.reasons.front();
    summary.misses.push_back({.cause = std::string(to_string(reason.cause)),
                              .detail = reason.words,
                              .advice = std::string(reason.advice),
                              .compiles = std::ssize(group.compiles),
                              .seconds = group.seconds});
  }
  if (best.changes.empty()) {
    return;
  }
  summary.cured = cured.figures();
  if (report.is_given || makes_tradeoff(best.changes, Tradeoff::kSavedWork)) {
    summary.checks = check_for_staleness(referee, best.changes);
  }
  // Last, as the budget may end these runs.
  summary.speed = compare_restarts(plain, cured, referee.repeat());
  summary.plain = plain.figures(referee.repeat());
  summary.cured = cured.figures(referee.repeat());
}

}  // namespace

const Objective& restart_objective() {
  // Not the rounds that leave code uncompiled: every step would pay for seconds saved at a start.
  static const Objective objective{
      .name = "restart",
      .rounds = {Round::kWholeGraphs, Round::kBoundaries, Round::kFewerVersions,
                 Round::kBroadSettings, Round::kLastingCache, Round::kStableKeys,
                 Round::kPrecompile},
      .search = search_by_counts,
      .times_later_starts = true,
      .by_counts = by_first_start,
      .by_times = warmup_objective().by_times,
      .examine = examine_restart,
      .confirm = confirm_by_restart,
      .describe = describe_restarts};
  return objective;
}

}  // namespace compilescope
