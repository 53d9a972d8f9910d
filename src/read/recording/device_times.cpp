#include "read/recording/device_times.h"

#include <algorithm>
#include <cmath>

#include "read/recording/events.h"

namespace compilescope {
namespace {

// The two clocks may run apart by this share, which must not add up to a lag.
constexpr double kMostDrift = 1e-4;

std::int64_t microsecond_of(double seconds) {
  return std::llround(seconds * 1e6);
}

}  // namespace

// The device's clock has no common zero with the host's. But the device cannot reach a mark before
// the host has set it, so the lag is what it has fallen behind since it last caught up.
void DeviceTimes::add(std::string_view kind, const JsonValue& event) {
  const bool is_wait = kind == "device_wait";
  const std::optional<double> time =
      is_wait || kind == "device_mark" ? event_seconds(event["time"]) : std::nullopt;
  if (!time) {
    return;
  }
  double lag = 0;
  if (is_wait) {
    has_waited_ = true;
    lag = std::max(0.0, event_seconds(event["waited"]).value_or(0));
  } else {
    Mark& last = last_marks_[event["device"].integer().value_or(0)];
    if (const std::optional<double> elapsed = event_seconds(event["elapsed"])) {
      lag = std::max(0.0, last.lag + *elapsed - (*time - last.time) * (1 + kMostDrift));
    }
    last = {*time, lag};
  }
  double& largest = lags_[microsecond_of(*time)];
  largest = std::max(largest, lag);
}

void DeviceTimes::apply(ProcessRecording& recording) const {
  recording.waited_for_device = has_waited_;
  std::optional<double> earlier = 0.0;
  std::optional<double> earlier_end;
  for (Step& step : recording.steps) {
    if (earlier && earlier_end) {  // The device catches up while a server is idle.
      earlier = std::max(0.0, *earlier - std::max(0.0, step.start - *earlier_end));
    }
    earlier_end = step.start + step.seconds;
    const std::int64_t end = microsecond_of(*earlier_end);
    const auto mark = lags_.lower_bound(end - 1);
    const std::optional<double> lag =
        mark != lags_.end() && mark->first <= end + 1 ? std::optional(mark->second) : std::nullopt;
    if (has_waited_) {
      step.device_lag = lag;  // The wait is within the step already.
    } else if (lag && earlier) {
      step.device_lag = lag;
      step.start += *earlier;
      step.seconds = std::max(0.0, step.seconds + *lag - *earlier);
    }
    earlier = lag;
  }
}

}  // namespace compilescope
