#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>

namespace compilescope {

// A bar on standard error, drawn only on a terminal and only once the work has taken a while.
class ProgressBar {
 public:
  ProgressBar();
  ~ProgressBar() { clear(); }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  // `total_bytes` is 0 where it is unknown. Any thread may call this.
  void show(std::uint64_t bytes, std::uint64_t total_bytes);
  void clear();

 private:
  bool is_terminal_;
  bool is_drawn_ = false;
  std::chrono::steady_clock::time_point next_drawing_;
  std::mutex mutex_;
};

}  // namespace compilescope
