#include "cli/metrics_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <system_error>
#include <utility>

#include "base/clocks.h"
#include "base/error.h"
#include "base/output.h"
#include "cli/messages.h"
#include "input/file.h"
#include "render/watch.h"

namespace compilescope {
namespace {

// So that the file's age shows an alert whether anybody is still watching.
constexpr double kLongestUnwrittenSeconds = 30;

}  // namespace

MetricsFile::MetricsFile(std::filesystem::path path) : path_(std::move(path)) {
  require_ours();
  const Output trial(path_);
}

void MetricsFile::update(const Watcher& watcher) {
  const WatchTotals& totals = watcher.totals();
  const std::optional<Activity> activity =
      totals.has_ended ? std::nullopt : watcher.run().activity();
  const double age = activity ? std::floor(seconds_since_epoch() - activity->start) : 0;
  std::string text = metrics_text(totals, std::max(age, 0.0), path_.stem().string());
  if (text == written_ && monotonic_seconds() - written_at_ < kLongestUnwrittenSeconds) {
    return;
  }
  written_ = std::move(text);
  written_at_ = monotonic_seconds();
  try {
    require_ours();
    write_file(path_, written_);
  } catch (const Error& error) {
    if (!std::exchange(has_warned_, true)) {
      warn(error.what());
    }
  }
}

void MetricsFile::require_ours() const {
  std::error_code unknown;
  if (path_ != "-" && !std::filesystem::exists(path_, unknown)) {
    return;
  }
  if (path_ != "-" && std::filesystem::is_regular_file(path_, unknown)) {
    FileStream stream(path_);
    if (const std::string head = read_rest(stream, kMetricsHeading.size());
        head.empty() || head.starts_with(kMetricsHeading)) {
      return;
    }
  }
  throw Error(fmt::format("{} is not a metrics file of compilescope, and will not be overwritten",
                          path_.string()),
              "Give --metrics the name of a new file.");
}

}  // namespace compilescope
