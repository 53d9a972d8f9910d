#pragma once

// Runs a job with the recorder inside each of its Python processes. Afterwards, read_evidence on
// the folder gives the Run, and read_channel (read/recording/events.h) what an extension wrote.

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "job/job.h"
#include "read/recording/manifest.h"

namespace compilescope {

// A module of python/compilescope/_recorder that runs in the job: see extension.py there.
struct RecorderExtension {
  std::string module;               // "profiling", or "numerics.bisect" in a subpackage.
  std::string options_json = "{}";  // An object.
};

// Profiles `steps` steady steps, from `first_step` on or else as soon as compiles have ceased.
RecorderExtension profiling_extension(int steps, std::optional<int> first_step = std::nullopt);

struct RecordSpec {
  JobSpec job;
  std::filesystem::path folder;  // Made if missing. A part of its own is added to what it holds.
  // After this many steps the job is killed, and ends as kStopped: at its next forward pass, so
  // that the last step is whole, and without running its `finally`, `atexit` or `trap` code.
  std::optional<int> step_limit;
  std::vector<RecorderExtension> extensions;
  Role role = Role::kAsItIs;
  // A job that compiles without the recorder is then killed, as nothing else would stop it.
  bool needs_recorder = false;
  // The job makes an optimizer and never steps it, so its calls are steps all the same.
  bool has_idle_optimizer = false;
  std::function<void(const std::filesystem::path& part)> on_start;
};

struct RecordResult {
  JobResult job;
  std::filesystem::path part;  // Where this job's files are.
  std::string problem;         // Why the job's ending could not be noted there.
  bool is_deleted = false;     // The part was deleted while the job ran.
};

inline constexpr std::string_view kHowToKeepEvidence =
    "With -o, name a folder that the job does not clear.";

// Throws Error if the job cannot be started, or needs the recorder and cannot be recorded whole. It
// then leaves no part behind.
RecordResult record_job(const RecordSpec& spec);

}  // namespace compilescope
