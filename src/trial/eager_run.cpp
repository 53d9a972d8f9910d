#include "trial/eager_run.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <string_view>

#include "base/error.h"
#include "base/strings.h"
#include "input/file.h"
#include "model/recording.h"
#include "trial/recorded_job.h"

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

// Operators that compile themselves leave a trace, which must not count as the job's.
void remove_logs(const fs::path& part) {
  std::vector<fs::path> logs;
  for (const fs::directory_entry& entry : fs::directory_iterator(part)) {
    if (entry.path().extension() == ".log") {
      logs.push_back(entry.path());
    }
  }
  for (const fs::path& log : logs) {
    fs::remove(log);
  }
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
  // Not in the folder, where another node would take it for evidence.
  std::string output_name = (fs::temp_directory_path() / "compilescope-eager-XXXXXX").string();
  ::close(::mkstemp(output_name.data()));
  const RecordResult result = record_job({.job = {.command = command,
                                                  .environment = {{"COMPILESCOPE_TRIAL", "1"}},
                                                  .output_file = output_name},
                                          .folder = folder,
                                          .step_limit = steps,
                                          .extensions = {{"eager"}},
                                          .role = Role::kEager});
  const std::string output = read_file(output_name);
  fs::remove(output_name);
  remove_logs(result.part);
  if (result.job.exit_status != 0 && !result.job.interruption) {
    fs::remove_all(result.part);
    throw Error(fmt::format("the uncompiled run ended with status {}, so there is no comparison",
                            result.job.exit_status),
                "Its output ended with:\n" + last_lines(output));
  }
}

}  // namespace compilescope
