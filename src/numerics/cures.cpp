#include "numerics/cures.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "job/signals.h"
#include "numerics/checks.h"
#include "numerics/whole_runs.h"
#include "patch/patch.h"
#include "remedies/python_code.h"

namespace compilescope {
namespace {

constexpr int kStepsPastTheFault = 3;

std::vector<Change> cures_for(const Fault& fault, const JobFacts& facts) {
  std::vector<Change> cures;
  if (fault.stage == "inductor") {
    const Python setting = python_template(
        "setting",
        {{"SETTING", "torch._inductor.config.emulate_precision_casts"}, {"VALUE", "True"}});
    cures.push_back({.id = "emulate-precision-casts",
                     .summary = "Make Inductor round to 16 bits wherever eager does.",
                     .code = setting.code,
                     .imports = {"torch._inductor.config"},
                     .environment = {{"TORCHINDUCTOR_EMULATE_PRECISION_CASTS", "1"}}});
  }
  const OperatorPlace& place = fault.place;
  // To keep the outermost module eager is to give up compiling.
  if (!place.forward || place.module.value_or("").empty()) {
    return cures;
  }
  const auto home = facts.module_of_file.find(place.forward->file.str());
  std::string code = home == facts.module_of_file.end()
                         ? ""
                         : eager_function_code(home->second, place.forward_name);
  if (code.empty()) {  // One of PyTorch's own classes, or a local one.
    const std::string path = python_string(place.module.value_or(""));
    code = python_template("wrappers/eager_module", {{"PATH", path}}).code;
  }
  cures.push_back({.id = "eager-module",
                   .summary = fmt::format("Keep {} out of the compiled graphs.", place.module_type),
                   .code = std::move(code)});
  return cures;
}

class CureTrials {
 public:
  CureTrials(NumericsPlan plan, const Fault& fault, const std::vector<Script>& scripts)
      : plan_(std::move(plan)), fault_(fault), scripts_(scripts) {
    const int wanted = fault.step + 1 + kStepsPastTheFault;
    plan_.step_limit = std::min(plan_.step_limit.value_or(wanted), wanted);
    plan_.narrowing_seconds = 0;
  }

  // Why the cure does not work; empty if it does.
  std::string objection(const Change& cure) const {
    TrialSpec trial = trial_for(plan_, cure.id);
    trial.changes = {cure};
    trial.scripts = scripts_;
    const bool is_dynamos = fault_.stage == "dynamo";
    if (is_dynamos) {
      trial.record.extensions = {run_mode("captured")};
    }
    const TrialRun run = is_dynamos ? run_trial(trial) : run_checked(plan_, trial);
    if (SignalWatch::interruption() || !run.failure.empty()) {
      return SignalWatch::interruption() ? "the trial was interrupted" : run.failure;
    }
    if (!is_dynamos) {
      return objection_from(read_checks(run.folder));
    }
    const RunComparison runs =
        compare_runs(plan_, run.observation, read_observation(plan_.folder / "runs" / "eager"));
    return runs.fault ? still_differs(*runs.fault) : runs.obstacle;
  }

 private:
  static std::string still_differs(const Fault& fault) {
    return fmt::format("the results still differ, at step {}", fault.step);
  }

  std::string objection_from(const Checks& checks) const {
    const Coverage& coverage = checks.coverage;
    if (checks.divergence) {
      return still_differs(*checks.divergence);
    }
    if (checks.nonfinite && checks.nonfinite->pass == "forward") {
      return fmt::format("step {} is still not finite", checks.nonfinite->step);
    }
    if ((fault_.pass == "forward" ? coverage.forward_calls : coverage.backward_calls) == 0) {
      return "nothing compiled was left to compare";
    }
    const auto failed = std::ranges::find_if(coverage.uncompared, [](const Uncompared& entry) {
      return entry.reason == "error" || entry.reason == kNoReference;
    });
    if (failed != coverage.uncompared.end()) {
      return "a graph could not be compared, since " + failed->detail;
    }
    return coverage.steps > fault_.step ? "" : "the job ended before the step at fault";
  }

  NumericsPlan plan_;
  const Fault& fault_;
  const std::vector<Script>& scripts_;
};

}  // namespace

void try_cures(const NumericsPlan& plan, const Observation& seen, NumericsReport& report) {
  if (!report.divergence) {
    return;
  }
  const CureTrials trials(plan, *report.divergence, seen.scripts);
  for (const Change& cure : cures_for(*report.divergence, seen.facts)) {
    if (!SignalWatch::interruption()) {
      plan.say("trying a fix: " + cure.id);
      const std::string objection = trials.objection(cure);
      report.cures.push_back({cure, objection.empty(), objection});
    }
  }
  const auto best = std::ranges::find_if(report.cures, &CureResult::works);
  if (best != report.cures.end()) {
    report.patch = Patch({best->cure}, seen.scripts).write(plan.folder / "numerics.patch");
    report.patch->proof = report.patch->file.empty() ? Proof::kNotRun : Proof::kPassed;
  }
}

}  // namespace compilescope
