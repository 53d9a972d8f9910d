#include "cli/run_monitor.h"

#include <fmt/format.h>

#include <exception>

#include "base/clocks.h"
#include "cli/messages.h"
#include "render/watch.h"

namespace compilescope {
namespace {

constexpr double kSecondsBetweenLooks = 0.1;

}  // namespace

RunMonitor::RunMonitor(bool wants_status, const std::optional<std::string>& metrics_path)
    : shows_status_(wants_status && StatusLine::is_possible()) {
  if (metrics_path) {
    metrics_.emplace(*metrics_path);
  }
}

RecordResult RunMonitor::record(RecordSpec spec) {
  double next_look = 0;
  if (shows_status_ || metrics_) {
    spec.on_start = [&](const std::filesystem::path& part) {
      watcher_.emplace(part, WatchOptions());
    };
    spec.job.should_stop = [&](double elapsed) {
      if (elapsed >= next_look) {
        next_look = elapsed + kSecondsBetweenLooks;
        look(false);
      }
      status_.allow_suspension();
      return false;
    };
  }
  RecordResult result = record_job(spec);
  status_.hide();
  look(true);
  watcher_.reset();
  return result;
}

void RunMonitor::look(bool is_last) {
  if (!watcher_) {
    return;
  }
  try {
    if (metrics_) {
      is_last ? watcher_->last_look() : watcher_->look();
      metrics_->update(*watcher_);
    }
    if (shows_status_ && !is_last) {
      watcher_->read();
      status_.show(activity_in_words(watcher_->activity(), seconds_since_epoch()));
    }
  } catch (const std::exception& error) {
    status_.hide();
    watcher_.reset();
    warn(fmt::format("the job goes on, but is no longer watched: {}", error.what()));
  }
}

}  // namespace compilescope
