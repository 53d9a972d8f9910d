#include "read/evidence.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <climits>

#include "base/error.h"
#include "base/strings.h"
#include "input/walk.h"
#include "read/recording/reader.h"
#include "read/trace/reader.h"
#include "read/unrelated.h"

namespace compilescope {

Run read_evidence(const std::vector<std::string>& paths, const ReadOptions& options) {
  const std::array readers = {make_trace_reader(options), make_recording_reader(options)};
  Run run;
  const auto on_source = [&](Source& source) {
    for (const auto& reader : readers) {
      if (reader->recognises(source)) {
        reader->add(source);
        break;
      }
    }
  };
  const auto on_problem = [&](const InputProblem& problem) {
    run.warnings.push_back({problem.loses_data ? WarningKind::kDamaged : WarningKind::kSkipped,
                            problem.message, problem.file, problem.offset});
  };
  walk_paths(paths, {on_source, on_problem, is_unrelated_path, options.on_progress});
  for (const auto& reader : readers) {
    reader->finish(run);
  }
  if (run.processes.empty() && !run.job) {
    throw Error("no torch.compile log in " + join(paths, ", "),
                "Record one with: compilescope run -- python train.py");
  }
  std::ranges::stable_sort(run.processes, {},
                           [](const Process& process) { return process.rank.value_or(INT_MAX); });
  return run;
}

std::string describe_warning(const Warning& warning) {
  if (warning.file.empty()) {
    return warning.message;
  }
  const std::string byte = warning.offset ? fmt::format(", byte {}", *warning.offset) : "";
  return fmt::format("{}{}: {}", warning.file, byte, warning.message);
}

}  // namespace compilescope
