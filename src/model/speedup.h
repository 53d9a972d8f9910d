#pragma once

// How much faster a step is, from pairs of runs. The steps of one run share its process and its
// machine's load, so however many they are, a pair is one sample.

#include <optional>
#include <span>
#include <vector>

namespace compilescope {

struct Interval {
  double low = 0;
  double high = 0;
};

// 2 is twice as fast.
struct Speedup {
  double ratio = 1;
  std::optional<Interval> interval;  // Of 95%. One pair has none.
  int pairs = 0;

  bool is_gain() const { return interval && interval->low > 1; }
  bool is_loss() const { return interval && interval->high < 1; }
};

// The median ratio of steps with the same number, which work on the same batch. Long steps weigh
// more, as they do in the job's time. Empty with too few.
std::optional<double> ratio_of_steps(std::span<const double> before, std::span<const double> after);

// The geometric mean, with Student's interval. `ratios` is not empty.
Speedup speedup_of(const std::vector<double>& ratios);

}  // namespace compilescope
