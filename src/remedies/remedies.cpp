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

namespace compilescope {
namespace {

constexpr std::array kGeneral{Preference::kBest, Preference::kGood, Preference::kFair};

const std::vector<Remedy>& all_remedies() {
  static const std::vector<Remedy> remedies = [] {
    std::vector<Remedy> entries = catalog::entries();
    std::ranges::move(rewrites::entries(), std::back_inserter(entries));
    std::ranges::sort(entries, {},
                      [](const Remedy& remedy) { return std::pair(remedy.preference, remedy.id); });
    return entries;
  }();
  return remedies;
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
  std::map<const Finding*, std::vector<std::pair<const Remedy*, Offer>>> offers;
  for (const Remedy& remedy : all_remedies()) {
    for (Offer& offer : remedy.offers({{report, no_facts, no_cures}, sources})) {
      offer.advice.remedy = remedy.id;
      for (const Finding* finding : std::exchange(offer.findings, {})) {
        offers[finding].push_back({&remedy, {offer.advice, {}, offer.why}});
      }
    }
  }
  for (Finding& finding : report.findings) {
    std::ptrdiff_t leading = 0;
    bool is_idiom = false;
    std::string obstacle;
    for (auto& [remedy, offer] : offers[&finding]) {
      const Preference preference = remedy->preference;
      if (offer.advice.summary.empty()) {
        obstacle = obstacle.empty() ? offer.why : obstacle;
        continue;
      }
      // A boundary is only moved where no rewrite would take the break away.
      const bool is_outdone = offer.advice.is_rewrite && remedy->round == Round::kBoundaries &&
                              std::ranges::any_of(finding.advice, &Advice::is_rewrite);
      if (is_outdone || (is_idiom && has(kGeneral, preference))) {
        continue;
      }
      is_idiom = is_idiom || preference == Preference::kIdiom;
      add_paragraph(finding.detail, offer.why);
      finding.advice.insert(preference <= Preference::kBest ? finding.advice.begin() + leading++
                                                            : finding.advice.end(),
                            std::move(offer.advice));
    }
    if (leading == 0 && !obstacle.empty()) {
      finding.advice.insert(finding.advice.begin(), {obstacle});
    }
  }
}

bool is_tried(const Advice& advice) {
  const auto remedy = std::ranges::find(all_remedies(), advice.remedy, &Remedy::id);
  return remedy != all_remedies().end() && remedy->round;
}

}  // namespace compilescope
