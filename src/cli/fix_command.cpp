#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

#include "base/error.h"
#include "base/output.h"
#include "base/strings.h"
#include "base/wording.h"
#include "cli/commands.h"
#include "cli/evidence_options.h"
#include "cli/messages.h"
#include "fix/find_fix.h"
#include "job/run_folder.h"
#include "job/workspace/protection.h"
#include "model/recording.h"
#include "patch/given_diff.h"
#include "render/fix.h"

namespace compilescope {
namespace {

// A running clock under the last message, on a terminal only.
class Stopwatch {
 public:
  Stopwatch() = default;
  ~Stopwatch() { clear(); }
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;

  void show(double seconds) {
    if (const int whole = static_cast<int>(seconds); is_terminal_ && whole != shown_) {
      shown_ = whole;
      std::fputs(fmt::format("\r\x1b[K  {}:{:02}", whole / 60, whole % 60).c_str(), stderr);
    }
  }
  void clear() {
    if (shown_) {
      std::fputs("\r\x1b[K", stderr);
      shown_.reset();
    }
  }

 private:
  bool is_terminal_ = ::isatty(STDERR_FILENO) != 0;
  std::optional<int> shown_;
};

std::vector<std::string> objective_names() {
  std::vector<std::string> names;
  for (const Objective* objective : objectives()) {
    names.emplace_back(objective->name);
  }
  return names;
}

std::string notice_text(const RunNotice& run) {
  return fmt::format(
      "run {} (up to {}{}): {}{}", run.number, counted(run.steps, "step"),
      run.depth == Depth::kDynamo ? ", Dynamo alone" : "", run.purpose,
      run.seconds_to_go ? fmt::format("; about {} left", format_duration(run.seconds_to_go)) : "");
}

int exit_status_for(const FixReport& report) {
  if (report.ending == FixEnding::kInterrupted) {
    return kExitInterrupted;
  }
  if (!report.failure.empty() && report.changes.empty()) {
    throw Error("the unchanged job fails: " + report.failure,
                "It runs in eager mode, but no fix was proved. The report above says what to try.");
  }
  return kExitDone;
}

class FixCommand final : public Command {
 public:
  CommandSpec spec() override {
    return {
        .name = "fix",
        .summary = "Try fixes on a job, keep those that work, and write a patch",
        .options =
            {{"-o,--output", "DIR", "A new or empty folder for the results", &folder_},
             {"--for", "OBJECTIVE", "What to make better", &objective_, objective_names()},
             {"--horizon",
              "STEPS",
              "With --for step: the real job's length",
              &options_.horizon,
              {},
              1},
             {"--from", "RUN", "Start from the findings of a recorded run", &recorded_},
             {"--try", "FILE", "Test this diff instead of searching", &diff_},
             {"--repeat", "N", "Time each side N times, for a claim of speed", &repeat_, {}, 1},
             {"--steps", "N", "Stop each trial after N steps", &options_.steps, {}, 1},
             {"--budget",
              "SECONDS",
              "The time for all trials together",
              &options_.budget_seconds,
              {},
              1},
             {"--time-limit",
              "SECONDS",
              "The time for one trial (default: 5x the first, which gets an hour)",
              &options_.time_limit_seconds,
              {},
              1},
             {"--unsafe", "", "Also try fixes that rest on an assumption", &options_.is_unsafe},
             {"--apply", "", "Edit the files, once the patch is proved", &options_.applies_patch}},
        .examples = {"compilescope fix -- python train.py",
                     "compilescope fix --for restart -- python serve.py",
                     "compilescope fix --for step --horizon 50000 -- python train.py",
                     "compilescope fix --try my.patch --repeat 3 -- python -m project.train",
                     "compilescope fix --budget 1800 -- torchrun --nproc-per-node 8 train.py"},
        .job = &options_.command};
  }

  int run() override {
    read_inputs();
    const Protection& protection = protection_in_force();
    options_.folder = make_output_folder(folder_, "fix");
    say("the command will be run several times; it can test for COMPILESCOPE_TRIAL=1");
    say(protection.sentence);
    std::optional<FixReport> report = search_with_progress();
    if (!report) {
      say_error("interrupted during the first run, so nothing was learned",
                "For shorter runs, give fewer --steps.");
      return kExitInterrupted;
    }
    report->protection = protection.id;
    write_file(options_.folder / "fix.json", fix_json(*report));
    Output output;
    output.write_text(fix_text(*report, detect_terminal_style(output.is_terminal())));
    output.commit();
    say(fmt::format("fix.json and each run's logs are in {}", report->folder));
    return exit_status_for(*report);
  }

 private:
  void read_inputs() {
    if (diff_ && options_.applies_patch) {
      throw Error("--try never changes your files, so it does not go with --apply",
                  "Once the diff has passed, apply it with git apply.");
    }
    for (const Objective* objective : objectives()) {
      options_.objective = objective->name == objective_ ? objective : options_.objective;
    }
    if (options_.horizon && options_.objective != &step_objective()) {
      throw Error("--horizon weighs a faster step against its warm-up, so it needs --for step",
                  "Add --for step, or leave --horizon out.");
    }
    options_.repeat = repeat_.value_or(1);
    if (diff_) {
      options_.given.emplace(*diff_);
    }
    if (recorded_) {
      options_.recorded = diagnose(read_for_command({*recorded_}, {}));
      const Job* job = options_.recorded->run.job.get();
      if (job != nullptr && job->command != options_.command) {
        warn(fmt::format("{} is a run of another command: {}", *recorded_,
                         shell_words(job->command)));
      }
    }
  }

  std::optional<FixReport> search_with_progress() const {
    Stopwatch stopwatch;
    const auto tell = [&](std::string_view message) {
      stopwatch.clear();
      say(message);
    };
    FixOptions options = options_;
    options.on_plan = tell;
    options.on_run = [&](const RunNotice& run) { tell(notice_text(run)); };
    options.on_waiting = [&](double seconds) { stopwatch.show(seconds); };
    options.on_verdict = [&](const TrialRecord& trial) {
      tell(fmt::format("  {}: {}", to_string(trial.verdict), trial.reason));
    };
    return find_fix(options);
  }

  std::optional<std::string> folder_;
  std::string objective_;
  std::optional<std::string> recorded_;
  std::optional<std::string> diff_;
  std::optional<int> repeat_;
  FixOptions options_;
};

}  // namespace

std::unique_ptr<Command> make_fix_command() {
  return std::make_unique<FixCommand>();
}

}  // namespace compilescope
