#include "fix/count_search.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <tuple>

#include "base/containers.h"
#include "base/wording.h"
#include "experiment/measurement.h"
#include "fix/search.h"

namespace compilescope {
namespace {

class CountSearch {
 public:
  explicit CountSearch(Lab& lab)
      : lab_(lab),
        options_(lab.options()),
        referee_(lab.referee()),
        search_(referee_, {.rounds = options_.objective->rounds,
                           .propose = std::bind_front(&CountSearch::proposals, this),
                           .on_verdict = options_.on_verdict,
                           .recorded = options_.recorded ? &*options_.recorded : nullptr,
                           .starts_with_costliest = options_.budget_seconds.has_value(),
                           .tries_rivals = referee_.first_starts() > 1}) {}

  Variant conduct(FixReport& report) {
    if (options_.given) {
      lab_.schedule().plan(0, 2 * referee_.first_starts() - 1);
      const Change given = options_.given->change_for(lab_.first()->observation.facts);
      is_completed([&] { search_.judge_given(given); });
    } else {
      is_completed([&] { screen(); });
      is_completed([&] { search_.finish(); });
    }
    describe(report);
    return search_.best();
  }

 private:
  Changes proposals(Round round, Symptoms symptoms) {
    const Variant variant{symptoms.cures};
    if (const TrialRun* proof = referee_.find(variant);
        options_.objective->examine != nullptr && proof != nullptr &&
        &proof->report == &symptoms.report && proof->failure.empty()) {
      options_.objective->examine(referee_, variant, round, symptoms);
    }
    return lab_.allowed_changes(round, symptoms);
  }

  // A later round's change is tried only if an earlier one leaves its findings.
  Changes first_choices() {
    Changes choices;
    std::vector<std::string> answered;
    const auto is_answered = [&](const std::string& id) { return has(answered, id); };
    for (const Round round : options_.objective->rounds) {
      Changes changes = proposals(round, lab_.first()->symptoms({}));
      std::erase_if(changes, [&](const Change& change) {
        return is_rival(change) || change.tradeoff == Tradeoff::kSavedWork ||
               (!change.findings.empty() && std::ranges::all_of(change.findings, is_answered));
      });
      for (const Change& change : changes) {
        answered.insert(answered.end(), change.findings.begin(), change.findings.end());
      }
      choices = combined(choices, changes);
    }
    return choices;
  }

  void screen() {
    const Changes candidates = first_choices();
    if (candidates.empty()) {
      return;
    }
    const TrialRun& first = *lab_.first();
    const bool screens = first.failure.empty() && lab_.can_screen(first.report);
    const bool has_baseline = first.depth == Depth::kBackend;
    const int trials = static_cast<int>(candidates.size()) + (candidates.size() > 1 ? 1 : 0);
    const int timings = 2 * (referee_.first_starts() - 1);
    lab_.schedule().plan(screens ? trials + (has_baseline ? 1 : 0) : 0,
                         timings + (screens ? (has_baseline ? 1 : 2) : trials));
    options_.on_plan(fmt::format(
        "plan: {} {}{}", screens ? "screen" : "try", list_in_words(ids_of(candidates), 6),
        screens ? " with Dynamo alone, then prove what helps with the job's backend" : ""));
    if (screens && referee_.run({.depth = Depth::kDynamo}).failure.empty()) {
      search_.screen();
    }
  }

  void describe(FixReport& report) {
    const Variant best = search_.best();
    const TrialRun& before = referee_.unchanged();
    const TrialRun& after = best.changes.empty() ? before : *referee_.find(best);
    const auto measured = [](const TrialRun& run) {
      return run.depth == Depth::kBackend ? measure({&run.report}) : counts_of(run.report);
    };
    report.before = measured(before);
    report.after = measured(after);
    report.trials = search_.trials();
    report.results = search_.results();
    if (best.depth != Depth::kBackend || !before.failure.empty()) {
      return;
    }
    if (options_.objective->describe != nullptr && before.depth == Depth::kBackend) {
      is_completed([&] { options_.objective->describe(referee_, best, report); });
    }
    if (!best.changes.empty()) {
      is_completed([&] { referee_.time({}, best, referee_.first_starts()); });
      std::tie(report.before, report.after) = referee_.time({}, best, 1);
      report.payoff = payoff_of(report.before, report.after);
      report.apparent_payoff = apparent_payoff(report.before, report.after);
    }
  }

  Lab& lab_;
  const FixOptions& options_;
  Referee& referee_;
  Search search_;
};

}  // namespace

Variant search_by_counts(Lab& lab, FixReport& report) {
  return CountSearch(lab).conduct(report);
}

}  // namespace compilescope
