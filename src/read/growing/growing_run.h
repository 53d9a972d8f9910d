#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "input/growing_file.h"
#include "input/growing_folder.h"
#include "read/growing/growing_log.h"

namespace compilescope {

// Follows a run folder, a trace folder or one log, and reads each byte once. The path need not
// exist yet; "-" is standard input.
class GrowingRun {
 public:
  explicit GrowingRun(std::filesystem::path path) : path_(std::move(path)) {}

  // Reads what has been written since the last call. Throws Error if the path names a file that
  // cannot be followed, and for a newer run format.
  LogNews read_new();
  // The run as read_evidence would give it. While the job runs, compiles have the step that is
  // under way, and steps that better ones will replace are left out.
  Run snapshot(bool is_running) const;
  std::optional<Activity> activity() const;

  // The folders that hold a manifest, and the logs whose format is known.
  const std::vector<std::filesystem::path>& parts() const { return parts_; }
  std::vector<std::filesystem::path> logs() const;
  std::uint64_t bytes_read() const { return bytes_read_; }
  bool is_pipe() const;
  bool is_closed_pipe() const;

 private:
  struct Followed {
    Followed(const std::filesystem::path& path, bool is_named) : file(path, is_named) {}

    GrowingFile file;
    std::string unread;
    std::unique_ptr<GrowingLog> log;  // Null until the first line shows the format.
    bool is_ignored = false;
  };

  void find_files();
  LogNews read_file_on(const std::string& name, Followed& followed);
  void recognise(const std::string& name, Followed& followed) const;

  std::filesystem::path path_;
  std::optional<GrowingFolder> folder_;
  // By name, so that a trace is read before the recorder's events, which come before its records.
  std::map<std::string, Followed> files_;
  std::vector<std::filesystem::path> parts_;
  std::vector<Warning> warnings_;
  std::string buffer_;
  std::uint64_t bytes_read_ = 0;
};

}  // namespace compilescope
