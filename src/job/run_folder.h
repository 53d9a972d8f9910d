#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "job/job.h"
#include "read/recording/manifest.h"

namespace compilescope {

enum class Sharing : bool { kAlone, kWithOtherNodes };

// Makes the folder for a command's results: `wanted`, which must be new or empty, or else
// .compilescope/<kind>-<date>-<time>. With kWithOtherNodes, `wanted` may also hold the parts of a
// run that is still going. A requeued Slurm job gets a subfolder of it. Throws Error.
std::filesystem::path make_output_folder(const std::optional<std::string>& wanted,
                                         std::string_view kind, Sharing sharing = Sharing::kAlone);

// The newest folder that `run` made for itself here.
std::optional<std::filesystem::path> latest_default_run();

// Whether a launcher's job is still running in this part, or in any part of this folder.
bool is_live_part(const std::filesystem::path& part);
bool holds_live_run(const std::filesystem::path& folder);

// What PyTorch has logged in a part.
std::vector<std::filesystem::path> logs_in(const std::filesystem::path& part);

// The commands of the folder's parts that differ from `command` in more than their numbers.
std::vector<std::string> other_commands_in(const std::filesystem::path& folder,
                                           const std::vector<std::string>& command);

// This launcher's own part of a run folder: see read/recording/manifest.h for the layout.
class RunPart {
 public:
  // Throws Error if another job than this one is being recorded in the folder.
  RunPart(const std::filesystem::path& run_folder, Manifest manifest);

  bool was_deleted() const;
  // A full disk is noted for good, since what was written meanwhile is lost.
  void look_for_room();
  bool has_filled_disk() const { return manifest_.has_filled_disk; }

  const std::filesystem::path& path() const { return path_; }  // Absolute.
  // Tells other nodes that this run is alive, and not the remains of one that was killed.
  void show_life() const;
  void finish(const JobResult& result, bool stopped_at_step_limit, Reach reach);

 private:
  std::filesystem::path path_;
  Manifest manifest_;
};

}  // namespace compilescope
