#include "remedies/remedies.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "base/containers.h"
#include "base/wording.h"
#include "model/recording.h"
#include "remedies/remedy.h"
#include "remedies/rewriting/draft.h"
#include "remedies/tuning/tuning.h"

namespace compilescope {
namespace {

constexpr std::array kGeneral{Preference::kBest, Preference::kGood, Preference::kFair};

const std::vector<Remedy>& all_remedies() {
  static const std::vector<Remedy> remedies = [] {
    std::vector<Remedy> entries = catalog::entries();
    std::ranges::move(rewrites::entries(), std::back_inserter(entries));
    std::ranges::move(tunings::entries(), std::back_inserter(entries));
    std::ranges::sort(entries, {},
                      [](const Remedy& remedy) { return std::pair(remedy.preference, remedy.id); });
    return entries;
  }();
  return remedies;
}

// What one remedy has to say about one finding.
struct Opinion {
  const Remedy* remedy = nullptr;
  Advice advice;
  std::string why;
  bool needs_unsafe = false;
};

void add_opinions(Finding& finding, std::vector<Opinion> opinions) {
  std::ptrdiff_t leading = 0;
  bool is_idiom = false;
  bool has_safe_lead = false;
  std::string obstacle;
  for (Opinion& opinion : opinions) {
    if (opinion.advice.summary.empty()) {
      obstacle = obstacle.empty() ? opinion.why : obstacle;
      continue;
    }
    const Preference preference = opinion.remedy->preference;
    // A boundary is only moved where no rewrite would take the break away.
    const bool is_outdone = opinion.remedy->round == Round::kBoundaries &&
                            std::ranges::any_of(finding.advice, &Advice::is_rewrite);
    if (is_outdone || (is_idiom && has(kGeneral, preference))) {
      continue;
    }
    const bool leads = preference <= Preference::kBest;
    is_idiom = is_idiom || preference == Preference::kIdiom;
    has_safe_lead = has_safe_lead || (leads && !opinion.needs_unsafe);
    add_paragraph(finding.detail, opinion.why);
    finding.advice.insert(leads ? finding.advice.begin() + leading++ : finding.advice.end(),
                          std::move(opinion.advice));
  }
  if (!has_safe_lead && !obstacle.empty()) {
    finding.advice.insert(finding.advice.begin() + leading, {obstacle});
  }
}

}  // namespace

std::vector<Change> propose(Round round, const Symptoms& symptoms) {
  const Run& run = symptoms.report.run;
  const SourceFiles sources({}, run.job ? run.job->directory : "");
  const Clues clues{symptoms, sources};
  std::vector<Change> changes;
  for (const Remedy& remedy : all_remedies()) {
    for (Offer& offer : remedy.round == round ? remedy.offers(clues) : std::vector<Offer>()) {
      if (!offer.change) {
        continue;
      }
      Change& change = *offer.change;
      change.id = change.id.empty() ? std::string(remedy.id) : change.id;
      change.tradeoff = change.tradeoff == Tradeoff::kNone ? remedy.tradeoff : change.tradeoff;
      // Of two with one id, the costlier finding's goes first; the other gets a later pass.
      auto known = std::ranges::find(changes, change.id, &Change::id);
      if (known == changes.end() && !has(symptoms.cures, change)) {
        known = changes.insert(known, change);
      }
      if (known != changes.end() && *known == change) {
        for (const Finding* finding : offer.findings) {
          known->findings.push_back(finding->id);
        }
      }
    }
  }
  return changes;
}

void add_advice(Report& report, const SourceFiles& sources) {
  const JobFacts no_facts;
  const std::vector<Change> no_cures;
  std::map<const Finding*, std::vector<Opinion>> opinions;
  for (const Remedy& remedy : all_remedies()) {
    for (Offer& offer : remedy.offers({{report, no_facts, no_cures}, sources})) {
      offer.advice.remedy = remedy.id;
      const bool needs_unsafe = offer.change && !offer.change->assumption.empty();
      for (const Finding* finding : offer.findings) {
        opinions[finding].push_back({&remedy, offer.advice, offer.why, needs_unsafe});
      }
    }
  }
  for (Finding& finding : report.findings) {
    add_opinions(finding, std::move(opinions[&finding]));
  }
}

bool is_tried(const Advice& advice) {
  const auto remedy = std::ranges::find(all_remedies(), advice.remedy, &Remedy::id);
  return remedy != all_remedies().end() && remedy->round;
}

}  // namespace compilescope
