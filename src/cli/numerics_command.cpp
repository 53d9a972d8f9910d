#include <fmt/format.h>

#include <algorithm>
#include <climits>

#include "base/error.h"
#include "base/output.h"
#include "cli/commands.h"
#include "cli/messages.h"
#include "job/run_folder.h"
#include "job/workspace/protection.h"
#include "numerics/plan.h"
#include "render/numerics.h"

namespace compilescope {
namespace {

constexpr int kDefaultSteps = 20;
constexpr double kDefaultBudgetSeconds = 600;

// A check that was cut short, or compared nothing, has not passed.
int numerics_exit_status(const NumericsReport& report) {
  if (report.divergence) {
    return kExitCheckFailed;
  }
  if (report.is_interrupted) {
    return kExitInterrupted;
  }
  return report.coverage.forward_calls > 0 || report.eager_nonfinite ? kExitDone : kExitBadInput;
}

class NumericsCommand final : public Command {
 public:
  CommandSpec spec() override {
    return {
        .name = "numerics",
        .summary = "Find where compiled results differ from eager mode's",
        .options =
            {{"-o,--output", "DIR", "A new or empty folder for the results", &folder_},
             {"--steps",
              "N",
              "Stop the job after N steps (default: 20 checked steps)",
              &steps_,
              {},
              1},
             {"--from-step", "N", "Check nothing before step N", &first_step_, {}, 0},
             {"--watch", "", "Only look for NaN and infinity, until the job ends", &is_watch_},
             {"--tolerance", "DTYPE=REL[,ABS]", "The error that counts as rounding", &tolerances_},
             {"--budget", "SECONDS", "Time for narrowing a fault (default: 600)", &budget_, {}, 0},
             {"--no-cures", "", "Do not run the job again to try fixes", &skips_cures_}},
        .examples = {"compilescope numerics -- python train.py",
                     "compilescope numerics --watch -- torchrun --nproc-per-node 8 train.py"},
        .job = &command_};
  }

  int run() override {
    const Protection& protection = protection_in_force();
    const NumericsPlan plan = make_plan();
    say(fmt::format(
        "the command will run several times, {}{}",
        plan.step_limit ? fmt::format("for at most {} steps", *plan.step_limit)
                        : "first until a result is not finite",
        plan.is_watch ? "; the first run is your real job, and its files are kept" : ""));
    say(protection.sentence);
    say(fmt::format("its output goes to {}", (plan.folder / "runs").string()));
    const NumericsReport report = investigate(plan);
    write_file(plan.folder / "numerics.json", numerics_json(report));
    Output output;
    output.write_text(numerics_text(report, detect_terminal_style(output.is_terminal())));
    output.commit();
    for (const std::string& warning : report.warnings) {
      warn(warning);
    }
    say(fmt::format("the details are in {}", (plan.folder / "numerics.json").string()));
    return numerics_exit_status(report);
  }

 private:
  NumericsPlan make_plan() const {
    NumericsPlan plan{.command = command_,
                      .step_limit = steps_,
                      .first_step = first_step_.value_or(0),
                      .is_watch = is_watch_,
                      .tries_cures = !skips_cures_,
                      .narrowing_seconds = budget_.value_or(kDefaultBudgetSeconds),
                      .tolerances = tolerances_with(tolerances_),
                      .say = say};
    if (steps_ && *steps_ <= plan.first_step) {
      throw Error(fmt::format("--steps {} stops the job before step {}", *steps_, plan.first_step),
                  "Steps count from the start of the job: give --steps more than --from-step.");
    }
    if (!steps_ && !is_watch_) {
      plan.step_limit = plan.first_step + std::min(kDefaultSteps, INT_MAX - plan.first_step);
    }
    plan.folder = make_output_folder(folder_, "numerics");
    return plan;
  }

  std::optional<std::string> folder_;
  std::optional<int> steps_;
  std::optional<int> first_step_;
  std::optional<double> budget_;
  bool is_watch_ = false;
  bool skips_cures_ = false;
  std::vector<std::string> tolerances_;
  std::vector<std::string> command_;
};

}  // namespace

std::unique_ptr<Command> make_numerics_command() {
  return std::make_unique<NumericsCommand>();
}

}  // namespace compilescope
