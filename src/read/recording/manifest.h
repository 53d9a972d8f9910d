#pragma once

// A run folder holds one part for each `compilescope run` that shared it, usually one:
//
//   report.json
//   part-0/job.json                          this manifest
//   part-0/dedicated_log_torch_trace_*.log   PyTorch's trace, one a process
//   part-0/profile-<pid>-<tag>.json          torch.profiler's trace, with --profile
//   part-0/<channel>-<pid>-<tag>.jsonl       the recorder's events: see events.h

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "model/recording.h"

namespace compilescope {

// Of the manifest and the event files. The recorder's settings.py has the same number.
inline constexpr int kRunFormat = 1;
inline constexpr std::string_view kManifestName = "job.json";

// How far the recorder got in any process of the job.
enum class Reach : std::uint8_t { kNothing, kPython, kTorch };

// Why the job was run. A part in any role but the first is no evidence of the job as it is.
enum class Role : std::uint8_t { kAsItIs, kEager };

struct Manifest {
  Job job;
  std::string host;
  std::int64_t launcher_pid = 0;
  std::string scheduler_job;  // The id that Slurm, PBS or LSF gave it, if any.
  std::optional<int> step_limit;
  Role role = Role::kAsItIs;
  bool wants_profile = false;
  bool has_filled_disk = false;
  std::optional<Reach> reach;  // Empty until the job has ended.
};

bool is_manifest(std::string_view head);
std::string manifest_json(const Manifest& manifest);
// Empty if damaged. Throws Error, naming `file`, for a newer format.
std::optional<Manifest> parse_manifest(std::string_view text, std::string_view file);
// Likewise, and empty too if the part has none.
std::optional<Manifest> manifest_in(const std::filesystem::path& part);
// Throws Error, naming `file`, if `format` is newer than this release knows.
void check_run_format(int format, std::string_view file);

}  // namespace compilescope
