#include "read/log_dates.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>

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

std::optional<double> recent_time(std::string_view logged) {
  if (!seconds_into_year(logged)) {
    return std::nullopt;
  }
  constexpr std::time_t kDay = std::time_t{24} * 60 * 60;  // More than time zones differ by.
  const std::time_t latest = std::time(nullptr) + (2 * kDay);
  std::tm today{};
  ::localtime_r(&latest, &today);
  const auto field = [&](std::size_t at) { return parse_int(logged.substr(at, 2)).value_or(0); };
  const auto in_year = [&](int year) {
    std::tm date{.tm_min = field(8),
                 .tm_hour = field(5),
                 .tm_mday = field(2),
                 .tm_mon = field(0) - 1,
                 .tm_year = year,
                 .tm_isdst = -1};
    return std::mktime(&date);
  };
  const std::time_t minute = in_year(today.tm_year);
  return static_cast<double>(minute <= latest ? minute : in_year(today.tm_year - 1)) +
         parse_double(logged.substr(11)).value_or(field(11));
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
