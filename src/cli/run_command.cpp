#include <fmt/format.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <thread>

#include "base/environment.h"
#include "base/error.h"
#include "base/wording.h"
#include "cli/browser.h"
#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/reporting.h"
#include "cli/run_monitor.h"
#include "experiment/eager_run.h"
#include "fix/find_fix.h"
#include "job/recorded_job.h"
#include "job/run_folder.h"
#include "job/workspace/protection.h"
#include "read/artifacts/store.h"
#include "read/evidence.h"
#include "rules/diagnose.h"

namespace compilescope {
namespace {

namespace fs = std::filesystem;

constexpr int kDefaultProfileSteps = 40;

// The nodes of one job end at about the same time. True if none is left.
bool wait_for_other_nodes(const fs::path& folder) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(3);
  while (holds_live_run(folder)) {
    if (std::chrono::steady_clock::now() > deadline) {
      return false;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  return true;
}

// Graphs and generated code wait in a temporary file. Without room for that, there is still a
// report.
Report report_with_artifacts(const fs::path& folder, std::optional<ArtifactStore>& artifacts) {
  try {
    return report_on({folder.string()}, {}, &artifacts.emplace());
  } catch (const Error&) {
    artifacts.reset();
    return report_on({folder.string()});
  }
}

std::vector<std::string> fix_flags_for(const Report& report, const fs::path& folder) {
  std::vector<std::string> flags = {"--from", folder.string()};
  if (const int steps = steps_to_cover(report); steps > kFirstRunSteps) {
    flags.insert(flags.end(), {"--steps", std::to_string(steps)});
  }
  return flags;
}

constexpr std::string_view kRunNotes = R"(
Steps on a GPU:
  An event marks each step's end, and is read once it has passed, so nothing synchronises. Only
  --compare-eager waits for the device. After step 100, steps that take the host under 2 ms get no
  event, and stay out of the steady time. A replay of your own torch.cuda.graph() counts as the
  calls and the optimizer step that it captured.

Profiling:
  A process can run one profiler. If the script starts its own, ours stops, and our spans go into
  its trace. Steps that compile are left out. Operators are named with their submodule only under
  aot_eager, because Inductor fuses across modules. For a tensor subclass, guards and wrappers are
  upper bounds. A graph from Inductor's cache does not name the operators that cut its CUDA graph:
  record it with TORCHINDUCTOR_FORCE_DISABLE_CACHES=1.
)";

class RunCommand final : public Command {
 public:
  CommandSpec spec() override {
    return {.name = "run",
            .summary = "Record an unmodified job, then report",
            .options = {{"-o,--output", "DIR",
                         "A new or empty folder for the recording; by default under .compilescope/",
                         &folder_},
                        {"--steps",
                         "N",
                         "Stop the job after N steps, without its clean-up code",
                         &steps_,
                         {},
                         1},
                        {"--profile", "", "Show where a steady step's time goes", &profile_},
                        {"--profile-steps",
                         "N",
                         fmt::format("Profile N steps instead of {}", kDefaultProfileSteps),
                         &profile_steps_,
                         {},
                         1},
                        {"--profile-from",
                         "STEP",
                         "Profile from this step, not from steady state",
                         &profile_from_,
                         {},
                         1},
                        {"--compare-eager", "",
                         "Run the job in eager mode too, and compare the speeds", &compare_eager_},
                        {"--metrics", "FILE", kMetricsHelp, &metrics_path_},
                        {"--no-status", "", "Show no status line while the job compiles",
                         &hides_status_},
                        {"--open", "", "Open the HTML report in a browser", &opens_page_},
                        {"--all", "", "Show every finding, fix and table", &render_.show_all}},
            .examples = {"compilescope run -- python train.py",
                         "compilescope run --steps 50 --profile -- python train.py",
                         "compilescope run -o out -- torchrun --nproc-per-node 8 train.py"},
            .job = &command_,
            .notes = kRunNotes};
  }

  int run() override {
    if (compare_eager_) {
      protection_in_force();  // Its absence is better known before a long job than after it.
    }
    const fs::path folder = make_output_folder(folder_, "run", Sharing::kWithOtherNodes);
    RunMonitor monitor(!hides_status_, metrics_path_);
    RecordSpec spec{.job = {.command = command_, .will_be_rerun = compare_eager_},
                    .folder = folder,
                    .step_limit = steps_};
    if (compare_eager_) {
      spec.job.environment["COMPILESCOPE_WAIT_FOR_DEVICE"] = "1";  // As the rerun does.
    }
    if (profile_ || profile_steps_ || profile_from_) {
      spec.extensions.push_back(
          profiling_extension(profile_steps_.value_or(kDefaultProfileSteps), profile_from_));
      if (environment_value("KINETO_LOG_LEVEL").empty()) {
        spec.job.environment["KINETO_LOG_LEVEL"] = "6";  // Or it prints as it starts and stops.
      }
    }
    const RecordResult recorded = monitor.record(spec);
    const JobResult& job = recorded.job;
    if (!recorded.problem.empty()) {
      warn(recorded.problem);
    }
    if (recorded.is_deleted) {
      say_error(
          fmt::format("{} was deleted while the job ran, so there is no report", folder.string()),
          kHowToKeepEvidence);
      return job.exit_status;
    }
    if (job.ending == JobEnding::kStopped) {
      say(fmt::format("stopped the job after {}", counted(steps_.value_or(0), "step")));
    }
    if (compare_eager_) {
      keeping_the_status([&] { compare_with_eager(folder, job); });
    }
    keeping_the_status([&] { report(folder); });
    return job.exit_status;
  }

 private:
  // A scheduler or a script acts on the job's exit status, which no trouble of ours may change.
  static void keeping_the_status(const std::function<void()>& action) {
    try {
      action();
    } catch (const Error& error) {
      say_error(error.what(), error.next_step());
    } catch (const std::exception& error) {
      say_error(error.what(), "The recording is kept: try `compilescope report` on its folder.");
    }
  }

  void compare_with_eager(const fs::path& folder, const JobResult& job) const {
    if (job.exit_status != 0 || job.interruption) {
      warn("the job did not end well, so it is not run again for --compare-eager");
      return;
    }
    const std::optional<int> steps = eager_steps_for(diagnose(read_evidence({folder.string()})));
    if (!steps) {
      warn("--compare-eager needs steady steps that were not profiled: run more steps");
      return;
    }
    say(fmt::format("running the job again in eager mode, for {}", counted(*steps, "step")));
    say(protection_in_force().sentence);
    if (protection_in_force().way == Way::kRedirect) {
      say("that protection slows the opening of files, so steps that open many will look slower in "
          "eager mode than they are");
    }
    record_eager_run(command_, folder, *steps);
  }

  void report(const fs::path& folder) const {
    // Of several nodes, the one that ends last has the whole run to write.
    const bool is_latest = wait_for_other_nodes(folder) || !fs::exists(folder / "report.json");
    for (const std::string& other : other_commands_in(folder, command_)) {
      warn(fmt::format("the report includes another command, taken for a node of this job: {}",
                       other));
    }
    std::optional<ArtifactStore> artifacts;
    const Report report = report_with_artifacts(folder, artifacts);
    const fs::path page = folder / "report.html";
    if (is_latest) {
      keeping_the_status([&] { write_report(report, "json", folder / "report.json"); });
      keeping_the_status([&] {
        write_report(report, "html", page, {.artifacts = artifacts ? &*artifacts : nullptr});
      });
    }
    say(fmt::format("the recording is in {}{}", folder.string(),
                    fs::exists(page) ? "; the report to share is " + page.string() : ""));
    RenderOptions render = render_;
    render.fix_flags = fix_flags_for(report, folder);
    write_report(report, "text", std::nullopt, render);
    if (opens_page_) {
      open_in_browser(page);
    }
  }

  std::optional<std::string> folder_;
  std::optional<int> steps_;
  bool profile_ = false;
  std::optional<int> profile_steps_;
  std::optional<int> profile_from_;
  bool compare_eager_ = false;
  std::optional<std::string> metrics_path_;
  bool hides_status_ = false;
  bool opens_page_ = false;
  RenderOptions render_;
  std::vector<std::string> command_;
};

}  // namespace

std::unique_ptr<Command> make_run_command() {
  return std::make_unique<RunCommand>();
}

}  // namespace compilescope
