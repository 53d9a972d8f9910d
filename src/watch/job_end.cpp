#include "watch/job_end.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <utility>

#include "job/process_tree.h"
#include "job/run_folder.h"

namespace compilescope {
namespace {

// Another process, or another node, may take the log over.
constexpr double kSilentSeconds = 1;

}  // namespace

bool JobEnd::has_come(const GrowingRun& run, double now) {
  if (run.is_pipe()) {
    return run.is_closed_pipe();
  }
  return run.parts().empty() ? have_writers_gone(run, now)
                             : std::ranges::none_of(run.parts(), is_live_part);
}

bool JobEnd::have_writers_gone(const GrowingRun& run, double now) {
  const std::vector<std::filesystem::path> logs = run.logs();
  const bool has_grown = std::exchange(bytes_seen_, run.bytes_read()) != run.bytes_read();
  // The first bytes after their end may be their last words. Later ones are another writer's.
  const bool is_taken_over = has_grown && gone_since_ && now - *gone_since_ > kSilentSeconds / 2;
  if (std::exchange(logs_searched_, logs.size()) != logs.size() || is_taken_over) {
    std::set<std::filesystem::path> files;
    for (const std::filesystem::path& log : logs) {
      std::error_code gone;
      files.insert(std::filesystem::weakly_canonical(log, gone));
    }
    if (is_taken_over) {
      writers_.clear();
    }
    writers_.merge(writers_of(files));
    writers_.erase(::getpid());  // Our own output may go into the folder.
  }
  const bool are_gone = !writers_.empty() && std::ranges::none_of(writers_, process_exists);
  gone_since_ = are_gone ? std::optional(gone_since_.value_or(now)) : std::nullopt;
  return gone_since_ && now - *gone_since_ >= kSilentSeconds;
}

}  // namespace compilescope
