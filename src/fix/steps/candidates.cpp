#include "fix/steps/candidates.h"

#include <algorithm>
#include <functional>
#include <iterator>

#include "base/containers.h"
#include "fix/search.h"
#include "remedies/shapes.h"

namespace compilescope {
namespace {

bool costs_only_warmup(const Change& change, const Report& report) {
  return std::ranges::all_of(report.findings, [&](const Finding& finding) {
    return finding.rule == "recompile" || !has(change.findings, finding.id);
  });
}

bool is_no_compile(const Change& change) {
  return change.tradeoff == Tradeoff::kNoCompile;
}

}  // namespace

Changes whole_graph_changes(Lab& lab, std::vector<TrialRecord>& trials) {
  const FixOptions& options = lab.options();
  const auto propose_for_step = [&](Round round, const Symptoms& symptoms) {
    Changes changes = lab.allowed_changes(round, symptoms);
    std::erase_if(changes, [&](const Change& change) {
      return is_rival(change) || (!options.horizon && costs_only_warmup(change, symptoms.report));
    });
    return changes;
  };
  const auto has_changes = [&](Round round) {
    return !propose_for_step(round, lab.first()->symptoms({})).empty();
  };
  if (!lab.first_compile() && std::ranges::none_of(options.objective->rounds, has_changes)) {
    return {};
  }
  Search search(lab.referee(), {.rounds = options.objective->rounds,
                                .propose = propose_for_step,
                                .on_verdict = options.on_verdict});
  is_completed([&] {
    if (lab.referee().run({.depth = Depth::kDynamo}, "looking for graph breaks").failure.empty()) {
      search.screen();
    }
  });
  std::ranges::copy_if(search.trials(), std::back_inserter(trials), [](const TrialRecord& trial) {
    return trial.verdict != TrialVerdict::kKept && trial.dropped.empty();
  });
  return search.best().changes;
}

Changes tunings_for(Lab& lab, const TrialRun& survey, const Changes& kept) {
  const Symptoms symptoms = survey.symptoms(kept);
  Changes changes = lab.allowed_changes(Round::kTuning, symptoms);
  if (!symptoms.facts.sizes.empty() && has_few_sizes(symptoms.facts)) {
    const TrialRun& unfixed = lab.first_compile() ? survey : *lab.first();
    std::ranges::copy_if(propose(Round::kFewerVersions, unfixed.symptoms({})),
                         std::back_inserter(changes), is_rival);
  }
  std::erase_if(changes, [&](const Change& change) {
    return is_no_compile(change) ||
           (change.needs_compile && lab.first_compile() && !has(kept, *lab.first_compile())) ||
           std::ranges::any_of(kept, std::bind_front(edit_the_same_lines, change));
  });
  std::ranges::stable_sort(changes, std::greater(), &Change::promise);
  return changes;
}

Changes without_compiling(Lab& lab, const TrialRun& survey, const Changes& kept) {
  Changes changes = lab.first_compile() ? Changes() : propose(Round::kTuning, survey.symptoms({}));
  std::erase_if(changes, std::not_fn(is_no_compile));
  std::ranges::remove_copy_if(kept, std::back_inserter(changes), &Change::needs_compile);
  return changes;
}

}  // namespace compilescope
