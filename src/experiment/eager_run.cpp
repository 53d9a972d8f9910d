#include "experiment/eager_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "base/error.h"
#include "base/strings.h"
#include "base/wording.h"
#include "input/file.h"
#include "job/recorded_job.h"
#include "job/run_folder.h"
#include "job/scratch_folder.h"
#include "job/workspace/protection.h"
#include "model/recording.h"
#include "read/evidence.h"

namespace compilescope {
namespace {

namespace fs = std::filesystem;

constexpr int kMostSteadySteps = 100;
constexpr double kEnoughSeconds = 60;
constexpr int kFewestSteadySteps = 10;
constexpr std::ptrdiff_t kLinesQuoted = 8;

std::string last_lines(std::string_view text) {
  const std::vector<std::string_view> lines = split(trim(text), "\n");
  return join({lines.end() - std::min(kLinesQuoted, std::ssize(lines)), lines.end()}, "\n");
}

}  // namespace

std::optional<int> eager_steps_for(const Report& compiled) {
  const StepSummary* summary = compiled.steps.get();
  if (summary == nullptr || !summary->steady_from || !summary->steady_step_seconds) {
    return std::nullopt;
  }
  const int steady = static_cast<int>(
      std::clamp<double>(kEnoughSeconds / std::max(*summary->steady_step_seconds, 1e-6),
                         kFewestSteadySteps, kMostSteadySteps));
  const bool was_stopped = compiled.run.job && compiled.run.job->stopped_at_step_limit;
  const int steps =
      std::min(*summary->steady_from + steady, summary->steps - (was_stopped ? 0 : 1));
  return steps > *summary->steady_from ? std::optional(steps) : std::nullopt;
}

void record_eager_run(const std::vector<std::string>& command, const fs::path& folder, int steps) {
  // Not in the folder, where another node would take the output for evidence.
  const ScratchFolder scratch;
  const fs::path output = scratch.path() / "output.txt";
  const RecordResult result = record_job({.job = {.command = command,
                                                  .environment = {{"COMPILESCOPE_TRIAL", "1"}},
                                                  .output_file = output,
                                                  .workspace = Workspace{}},
                                          .folder = folder,
                                          .step_limit = steps,
                                          .extensions = {{"eager"}},
                                          .role = Role::kEager,
                                          .needs_recorder = true});
  // Operators that compile themselves leave a trace, which must not count as the job's.
  for (const fs::path& log : logs_in(result.part)) {
    fs::remove(log);
  }
  if (result.job.interruption) {
    return;
  }
  if (result.job.exit_status != 0) {
    fs::remove_all(result.part);
    const std::string refusals = describe_refusals(result.job.refused_writes);
    throw Error(fmt::format("the eager run ended with status {}, so there is no comparison{}",
                            result.job.exit_status, refusals.empty() ? "" : "; " + refusals),
                "Its output ended with:\n" + last_lines(read_file(output)));
  }
  const Run both = read_evidence({folder.string()});
  const int steps_made = both.job ? static_cast<int>(both.job->eager_step_seconds.size()) : 0;
  if (result.job.ending != JobEnding::kStopped && steps_made < steps) {
    fs::remove_all(result.part);
    throw Error(fmt::format("the eager run ended after {} of {}, so there is no comparison",
                            steps_made, counted(steps, "step")),
                "A job that resumes goes on from what the first run saved. Stop that run early "
                "with --steps, so that as many steps are left for the second.");
  }
}

}  // namespace compilescope
