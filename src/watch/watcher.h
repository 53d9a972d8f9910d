#pragma once

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "model/watch.h"
#include "read/growing/growing_run.h"
#include "syntax/source_files.h"
#include "watch/announcer.h"
#include "watch/job_end.h"

namespace compilescope {

// Follows the logs of a job. Call one of its three ways to read about ten times a second.
class Watcher {
 public:
  Watcher(std::filesystem::path path, const WatchOptions& options);

  struct Look {
    std::vector<WatchEvent> events;
    std::vector<Warning> warnings;  // Of damage, each once.
  };

  // Each throws Error where the logs cannot be followed.
  Look look();
  // Keeps nothing back.
  Look last_look();
  // Diagnoses nothing, for a caller who wants only the activity.
  void read() { news_ = std::max(news_, run_.read_new()); }

  // Whether a compile has been read and not yet told.
  bool has_more_to_tell() const;
  // With its function named and placed as in an event.
  std::optional<Activity> activity() const;
  const WatchTotals& totals() const { return announcer_.totals(); }
  const GrowingRun& run() const { return run_; }

 private:
  Look diagnose_now(JobState state);

  GrowingRun run_;
  Announcer announcer_;
  JobEnd end_;
  SourceFiles sources_;
  LogNews news_ = LogNews::kCompiles;  // Since the last diagnosis. The first gives the totals.
  double next_diagnosis_ = 0;
  double next_step_diagnosis_ = 0;
  double next_end_check_ = 0;
  std::set<std::pair<std::string, WarningKind>> warned_;
};

}  // namespace compilescope
