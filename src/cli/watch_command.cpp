#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <thread>
#include <utility>

#include "base/clocks.h"
#include "base/error.h"
#include "base/output.h"
#include "base/signal_status.h"
#include "cli/commands.h"
#include "cli/evidence_options.h"
#include "cli/messages.h"
#include "cli/metrics_file.h"
#include "cli/status_line.h"
#include "job/run_folder.h"
#include "job/signals.h"
#include "read/evidence.h"
#include "render/watch.h"

namespace compilescope {
namespace {

constexpr std::string_view kWatchNotes =
    R"(It waits for a PATH that does not exist yet, and exits with 0 once the job has ended. A run folder
tells that end. For other logs it comes when the processes that were seen writing them on this Linux
machine are gone, or when a pipe closes. Logs must be plain text, or Docker's JSON lines. On a network
file system, an event comes as late as that shows the new bytes.
)";

// `seconds` is how long the last look took.
double rest_after_look(double seconds, bool is_busy, bool is_pipe) {
  constexpr double kUsualRest = 0.1;
  constexpr double kLongestRest = 0.5;
  constexpr double kRestPerIdleLook = 100;   // For folders with thousands of files.
  constexpr double kTimeToFillPipe = 0.002;  // A full one would hold up the job.
  if (is_busy) {
    return is_pipe ? kTimeToFillPipe : kUsualRest;
  }
  return is_pipe ? kUsualRest : std::clamp(kRestPerIdleLook * seconds, kUsualRest, kLongestRest);
}

class WatchCommand final : public Command {
 public:
  CommandSpec spec() override {
    return {
        .name = "watch",
        .summary = "Follow a running job, and print each compile as it happens",
        .options = {{"PATH", "",
                     "A run folder, TORCH_TRACE folder, log or -; by default the newest run here",
                     &path_},
                    {"--format",
                     "FORMAT",
                     "text (default), or json for one object a line",
                     &format_,
                     {"text", "json"}},
                    {"--once", "", "Print what has happened so far, and exit", &once_},
                    {"--metrics", "FILE", kMetricsHelp, &metrics_path_},
                    {"--steady-after",
                     "SECONDS",
                     "For logs without steps: how long without a compile is steady",
                     &quiet_seconds_,
                     {},
                     0},
                    source_option(logs_)},
        .examples = {"compilescope watch", "compilescope watch out --metrics train.prom",
                     "kubectl logs -f my-pod | compilescope watch - --format json"},
        .notes = kWatchNotes};
  }

  int run() override {
    const std::filesystem::path path = chosen_path();
    Watcher watcher(path, {diagnose_options(logs_), quiet_seconds_});
    if (metrics_path_) {
      metrics_.emplace(*metrics_path_);
    }
    watcher.read();
    // A pipe is read to its end, with or without --once.
    if (once_ && !watcher.run().is_pipe()) {
      tell(watcher.last_look(), watcher);
      if (watcher.run().logs().empty() && !watcher.totals().has_ended) {
        say(fmt::format("{} holds no log yet", path.string()));
      }
      return kExitDone;
    }
    if (!watcher.run().is_pipe() && watcher.run().logs().empty()) {
      say(fmt::format("waiting for logs in {}", path.string()));
    }
    return follow(watcher);
  }

 private:
  std::filesystem::path chosen_path() const {
    const std::optional<std::filesystem::path> path =
        path_ ? std::optional<std::filesystem::path>(*path_) : latest_default_run();
    if (!path) {
      throw Error("there is no run under .compilescope/ to watch",
                  "Name a run folder, a TORCH_TRACE folder or a log.");
    }
    if (std::error_code unknown; once_ && path != "-" && !std::filesystem::exists(*path, unknown)) {
      throw Error(fmt::format("cannot read {}: it does not exist", path->string()),
                  "Check the path, or drop --once to wait for it.");
    }
    return *path;
  }

  int follow(Watcher& watcher) {
    const SignalWatch signals;
    const bool shows_status = StatusLine::is_possible() && output_.is_terminal();
    StatusLine status;
    while (true) {
      const double start = monotonic_seconds();
      const std::uint64_t bytes_before = watcher.run().bytes_read();
      const std::optional<int> interruption = SignalWatch::interruption();
      tell(interruption ? watcher.last_look() : watcher.look(), watcher);
      if (interruption || watcher.totals().has_ended) {
        return interruption ? kSignalStatusBase + *interruption : kExitDone;
      }
      if (shows_status) {
        status.show(activity_in_words(watcher.activity(), seconds_since_epoch()));
      }
      const bool is_busy = watcher.run().bytes_read() > bytes_before || watcher.has_more_to_tell();
      std::this_thread::sleep_for(std::chrono::duration<double>(
          rest_after_look(monotonic_seconds() - start, is_busy, watcher.run().is_pipe())));
    }
  }

  void tell(const Watcher::Look& look, const Watcher& watcher) {
    if (metrics_) {
      metrics_->update(watcher);
    }
    for (const Warning& warning : look.warnings) {
      warn(describe_warning(warning));
    }
    for (const WatchEvent& event : look.events) {
      if (format_ == "json") {
        output_.write(watch_event_json(event));
        continue;
      }
      TerminalPage page(detect_terminal_style(output_.is_terminal()));
      print_watch_event(page, event, std::exchange(last_reason_, event.reason) != event.reason);
      output_.write_text(page.text());
    }
  }

  std::optional<std::string> path_;
  std::string format_ = "text";
  bool once_ = false;
  std::optional<std::string> metrics_path_;
  std::optional<double> quiet_seconds_;
  EvidenceOptions logs_;
  Output output_;
  std::optional<MetricsFile> metrics_;
  std::string last_reason_;
};

}  // namespace

std::unique_ptr<Command> make_watch_command() {
  return std::make_unique<WatchCommand>();
}

}  // namespace compilescope
