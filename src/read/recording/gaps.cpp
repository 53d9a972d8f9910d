#include "read/recording/gaps.h"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "base/wording.h"

namespace compilescope {
namespace {

bool lies_in(const std::string& folder, const Process& process) {
  return std::ranges::any_of(process.files, [&](const std::string& file) {
    return folder.empty() || file.starts_with(folder + "/") || file.starts_with(folder + "\\");
  });
}

bool has_traced_compile(const std::string& folder, const Run& run) {
  return std::ranges::any_of(run.processes, [&](const Process& process) {
    return !process.compiles.empty() && lies_in(folder, process);
  });
}

// Its end could not be written, which would pass for a hang.
void drop_cut_compiles(const std::string& folder, Run& run) {
  for (Process& process : run.processes) {
    while (lies_in(folder, process) && !process.compiles.empty() &&
           process.compiles.back().outcome == Outcome::kUnfinished) {
      process.compiles.pop_back();
    }
  }
}

std::string why_no_compile(const RecordedPart& part) {
  const std::optional<Reach> reach = part.manifest ? part.manifest->reach : std::nullopt;
  if (std::ranges::any_of(part.processes, &ProcessEvents::is_compiling_off)) {
    return "Compiling is switched off, by TORCHDYNAMO_DISABLE, TORCH_COMPILE_DISABLE or "
           "torch._dynamo.config.disable.";
  }
  if (reach == Reach::kNothing) {
    return fmt::format("No Python process loaded the recorder. {}", kHowRecorderIsLost);
  }
  if (part.manifest && part.manifest->job.exit_status.value_or(0) != 0) {
    return "The job failed, perhaps before it reached its first compiled call.";
  }
  if (std::ranges::any_of(part.processes, [](const ProcessEvents& process) {
        return process.precompiled_graphs > 0;
      })) {
    return "The job loaded graphs that were compiled ahead of time.";
  }
  if (reach == Reach::kPython) {
    return "No process of the job imported torch.";
  }
  if (std::ranges::any_of(part.processes, &ProcessEvents::requested_compile)) {
    return "torch.compile was applied, but compiles happen at the first call: the result was never "
           "called, held no tensor code, or had been compiled before the recording began. Note "
           "that torch.compile(model) compiles only calls of its result, not model.generate() or "
           "the original model.";
  }
  return "The job never called torch.compile. Perhaps it needs a flag to do so.";
}

bool has_steps(const ProcessEvents& process) {
  return !process.recording.steps.empty();
}

void warn_of_missed_limit(const std::string& folder, const RecordedPart& part, Run& run) {
  if (!part.manifest || !part.manifest->step_limit || part.manifest->job.stopped_at_step_limit) {
    return;
  }
  const int limit = *part.manifest->step_limit;
  if (std::ranges::any_of(part.processes, [&](const ProcessEvents& process) {
        return process.recording.step_source == StepSource::kCalls &&
               count_steps(process.recording.steps) > limit;
      })) {
    run.warnings.push_back(
        {WarningKind::kNote,
         fmt::format("The job was not stopped after {}: it made an optimizer, whose steps were "
                     "awaited but never came. Mark its steps with compilescope.step().",
                     counted(limit, "step")),
         folder});
  }
}

void warn_of_missed_profile(const std::string& folder, const RecordedPart& part, Run& run) {
  const auto was_profiled = [](const ProcessEvents& process) {
    return std::ranges::any_of(process.recording.steps, &Step::is_profiled);
  };
  if (part.manifest && part.manifest->wants_profile &&
      std::ranges::none_of(part.processes, was_profiled)) {
    run.warnings.push_back(
        {WarningKind::kMissing,
         "No step was profiled: that begins after two steps in a row without a compile. Run more "
         "steps, or choose the first with --profile-from STEP.",
         folder});
  }
}

}  // namespace

void warn_of_gaps(const std::string& folder, const RecordedPart& part, Run& run) {
  for (const ProcessEvents& process : part.processes) {
    for (const std::string& fault : process.faults) {
      run.warnings.push_back({WarningKind::kMissing,
                              fmt::format("The recording is incomplete: {}", fault),
                              process.file.name});
    }
    if (process.file.damaged_lines > 0) {
      run.warnings.push_back({WarningKind::kDamaged,
                              "Some of the recorder's events are damaged, so steps may be missing.",
                              process.file.name, std::nullopt, process.file.damaged_lines});
    }
  }
  const bool has_trace = has_traced_compile(folder, run);
  const bool saw_compile = std::ranges::any_of(
      part.processes, [](const ProcessEvents& process) { return !process.compiles.empty(); });
  const auto add = [&](WarningKind kind, const std::string& message) {
    run.warnings.push_back({kind, message, folder});
  };
  if (part.manifest && !part.manifest->job.exit_status) {
    add(WarningKind::kNote, "The job is still running here, or compilescope was killed with it.");
  } else if (part.manifest && part.manifest->has_filled_disk) {
    drop_cut_compiles(folder, run);
    add(WarningKind::kDamaged, "a full disk cut these logs short");
    add(WarningKind::kMissing,
        "The disk was full while the job ran, so compiles and steps may be missing. Record again "
        "with more space, or on another disk with -o.");
  } else if (!has_trace && saw_compile) {
    add(WarningKind::kDamaged, "The job compiled, but its trace is missing from this folder.");
  } else if (!has_trace) {
    add(WarningKind::kMissing, "No compile was seen. " + why_no_compile(part));
  } else if (!saw_compile && std::ranges::none_of(part.processes, has_steps)) {
    add(WarningKind::kMissing,
        fmt::format("Steps are unknown, as the process that compiled did not load the recorder. {}",
                    kHowRecorderIsLost));
  }
  warn_of_missed_limit(folder, part, run);
  warn_of_missed_profile(folder, part, run);
}

}  // namespace compilescope
