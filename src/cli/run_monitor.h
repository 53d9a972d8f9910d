#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "cli/metrics_file.h"
#include "cli/status_line.h"
#include "job/recorded_job.h"
#include "watch/watcher.h"

namespace compilescope {

// What `run` shows of its job meanwhile: the status line, and metrics. No fault of it ends the job.
class RunMonitor {
 public:
  // Throws Error if the metrics file may not be written.
  RunMonitor(bool wants_status, const std::optional<std::string>& metrics_path);

  RecordResult record(RecordSpec spec);

 private:
  void look(bool is_last);

  bool shows_status_;
  StatusLine status_;
  std::optional<MetricsFile> metrics_;
  std::optional<Watcher> watcher_;
};

}  // namespace compilescope
