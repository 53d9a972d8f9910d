#include "cli/progress_bar.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <string>

#include "base/wording.h"

namespace compilescope {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kFirstDelay{500};
constexpr std::chrono::milliseconds kInterval{100};
constexpr std::uint64_t kCells = 24;
constexpr const char* kEraseLine = "\r\x1b[K";

}  // namespace

ProgressBar::ProgressBar()
    : is_terminal_(::isatty(STDERR_FILENO) != 0), next_drawing_(Clock::now() + kFirstDelay) {}

void ProgressBar::show(std::uint64_t bytes, std::uint64_t total_bytes) {
  if (!is_terminal_) {
    return;
  }
  const std::scoped_lock lock(mutex_);
  if (Clock::now() < next_drawing_) {
    return;
  }
  next_drawing_ = Clock::now() + kInterval;
  std::string text = format_bytes(bytes);
  if (total_bytes > 0) {
    const std::string filled(std::min(bytes, total_bytes) * kCells / total_bytes, '#');
    text = fmt::format("[{:<{}}] {} of {}", filled, kCells, text, format_bytes(total_bytes));
  }
  std::fputs(fmt::format("{}Reading {}", kEraseLine, text).c_str(), stderr);
  is_drawn_ = true;
}

void ProgressBar::clear() {
  const std::scoped_lock lock(mutex_);
  if (is_drawn_) {
    std::fputs(kEraseLine, stderr);
    is_drawn_ = false;
  }
}

}  // namespace compilescope
