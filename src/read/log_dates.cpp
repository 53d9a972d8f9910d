#include "read/log_dates.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "base/strings.h"

namespace compilescope {
namespace {

double seconds_from(double start, double end) {
  return std::fmod(end - start + kSecondsInYear, kSecondsInYear);
}

}  // namespace

std::optional<double> seconds_into_year(std::string_view logged) {
  using namespace std::chrono;
  if (logged.size() < std::string_view("MMDD HH:MM:SS").size()) {
    return std::nullopt;
  }
  const auto field = [&](std::size_t at) { return parse_int(logged.substr(at, 2)).value_or(0); };
  const year leap_year(2024);
  const year_month_day date = leap_year / field(0) / field(2);
  if (!date.ok()) {
    return std::nullopt;
  }
  const seconds time = sys_days(date) - sys_days(leap_year / 1 / 1) + hours(field(5)) +
                       minutes(field(8)) + seconds(field(11));
  return static_cast<double>(time.count());
}

std::optional<double> seconds_apart(const Process& left, const Process& right) {
  const std::optional<double> left_start = seconds_into_year(left.first_logged);
  const std::optional<double> right_start = seconds_into_year(right.first_logged);
  if (!left_start || !right_start) {
    return std::nullopt;
  }
  const auto gap_after = [](const Process& earlier, double start, double later_start) {
    const double end = seconds_into_year(earlier.last_logged).value_or(start);
    // Clocks are set back; nothing runs for half a year.
    const double length = seconds_from(start, end);
    return std::max(seconds_from(start, later_start) - (length < kSecondsInYear / 2 ? length : 0),
                    0.0);
  };
  return std::min(gap_after(left, *left_start, *right_start),
                  gap_after(right, *right_start, *left_start));
}

}  // namespace compilescope
