#include "remedies/buckets.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace compilescope {

std::vector<Buckets> best_buckets(const std::map<std::int64_t, double>& weight_of_size,
                                  std::size_t most, int power) {
  std::vector<std::int64_t> sizes;
  std::vector<double> weight_before{0};
  for (const auto& [size, weight] : weight_of_size) {
    sizes.push_back(size);
    weight_before.push_back(weight_before.back() + weight);
  }
  const std::size_t count = sizes.size();

  // A bucket above its largest member only adds padding, so each is one of the sizes. The least
  // padding is then the least padded total, and `least[end]` is that of the first `end` sizes.
  constexpr double kImpossible = std::numeric_limits<double>::infinity();
  std::vector<double> least(count + 1, kImpossible);
  least[0] = 0;
  std::vector<std::vector<std::size_t>> last_bucket_starts;  // By number of buckets, then `end`.
  std::vector<Buckets> results;
  for (std::size_t buckets = 1; buckets <= std::min(most, count); ++buckets) {
    std::vector<double> next(count + 1, kImpossible);
    std::vector<std::size_t>& starts = last_bucket_starts.emplace_back(count + 1);
    for (std::size_t end = buckets; end <= count; ++end) {
      const double elements = std::pow(static_cast<double>(sizes[end - 1]), power);
      for (std::size_t start = buckets - 1; start < end; ++start) {
        const double weight = weight_before[end] - weight_before[start];
        const double total = least[start] + weight * elements;
        if (total < next[end]) {
          next[end] = total;
          starts[end] = start;
        }
      }
    }
    least = std::move(next);

    Buckets& best = results.emplace_back(buckets);
    for (std::size_t index = buckets, end = count; index-- > 0;) {
      best[index] = sizes[end - 1];
      end = last_bucket_starts[index][end];
    }
  }
  return results;
}

}  // namespace compilescope
