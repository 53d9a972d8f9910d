#include "fix/find_fix.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/containers.h"
#include "base/error.h"
#include "experiment/measurement.h"
#include "fix/lab.h"
#include "fix/leftovers.h"
#include "model/recording.h"

namespace compilescope {
namespace {

// Whether changes that give up nothing have cured all that `other` would.
bool is_superseded(const Changes& kept, const Report& left, const Change& other) {
  return !other.findings.empty() && std::ranges::all_of(other.findings, [&](const std::string& id) {
    return std::ranges::count(left.findings, id, &Finding::id) == 0 &&
           std::ranges::any_of(kept, [&](const Change& change) {
             return change.tradeoff == Tradeoff::kNone && has(change.findings, id);
           });
  });
}

// The variables are offered only once they have done what the lines did.
void try_variables(Referee& referee, const Changes& changes, const TrialRun& best,
                   PatchRecord& record) {
  Variant variant{changes, best.depth};
  for (Change& change : variant.changes) {
    change.code.clear();
  }
  const TrialRun& run = referee.run(variant, "the same fixes, as environment variables");
  if (!run.failure.empty() || compare_counts(best.report.totals, run.report.totals) != 0) {
    record.environment.clear();
  }
}

void hand_over(Lab& lab, FixReport& report, const TrialRun& best, bool is_proved) {
  PatchRecord& record = report.patch.emplace(best.patch.write(lab.options().folder / "fix.patch"));
  if (record.has_unplaced_lines) {
    record.proof_detail = "no file of yours runs before torch.compile";
    if (!record.environment.empty() &&
        !is_completed([&] { try_variables(lab.referee(), report.changes, best, record); })) {
      record.environment.clear();
    }
  } else if (is_proved) {
    record.proof = Proof::kPassed;
    record.proof_detail = fmt::format("the trial ran {}, with the job's own backend",
                                      best.saw_patched_files ? "the patched files" : "its lines");
  } else {
    record.proof_detail = "the search was cut short after a trial with Dynamo alone";
  }
  if (!lab.options().applies_patch) {
    return;
  }
  if (record.proof != Proof::kPassed || report.results.agreement != Agreement::kSame) {
    report.notes.emplace_back("--apply takes only a proved patch with verified results.");
    return;
  }
  try {
    best.patch.apply();
    record.is_applied = true;
  } catch (const Error& error) {  // It must not cost the user the report.
    report.notes.push_back(fmt::format("Not applied: {}. {}", error.what(), error.next_step()));
  }
}

void conclude(Lab& lab, FixReport& report, const Variant& best) {
  const TrialRun& before = lab.referee().unchanged();
  const TrialRun& after = best.changes.empty() ? before : *lab.referee().find(best);
  report.torch_version = before.report.torch_version;
  report.failure = before.failure;
  report.is_stopped_early = after.job.ending == JobEnding::kStopped;
  report.leftovers = leftovers_of(after.report);
  if (best.changes.empty()) {
    return;
  }
  report.changes = best.changes;
  std::erase_if(report.withheld, [&](const Change& change) {
    return is_superseded(best.changes, after.report, change);
  });
  if (makes_tradeoff(best.changes, Tradeoff::kOutsideBlocks) ||
      makes_tradeoff(best.changes, Tradeoff::kOneFunction)) {
    report.now_eager = lost_lines(before, after);
  }
  hand_over(lab, report, after, best.depth == Depth::kBackend);
}

}  // namespace

int steps_to_cover(const Report& report) {
  const std::vector<int> steps = compiling_steps(report);
  const bool goes_on = report.run.job && report.run.job->stopped_at_step_limit;
  const int wanted = (steps.empty() ? 0 : steps.back()) + 1 + kStepsAfterLastCompile;
  return std::max(kFirstRunSteps, goes_on ? wanted : std::min(wanted, counts_of(report).steps + 1));
}

std::optional<FixReport> find_fix(const FixOptions& options) {
  FixReport report{.command = options.command,
                   .objective = std::string(options.objective->name),
                   .is_given = options.given.has_value(),
                   .folder = options.folder.string()};
  Lab lab(options, report);
  if (!is_completed([&] { lab.run_first(); }) && lab.first() == nullptr) {
    if (report.ending == FixEnding::kInterrupted) {
      return std::nullopt;
    }
    throw Error("the budget ran out during the first run",
                "Give a larger --budget, or fewer --steps.");
  }
  conclude(lab, report, options.objective->search(lab, report));
  return report;
}

}  // namespace compilescope
