#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

namespace compilescope {

using Buckets = std::vector<std::int64_t>;  // Rising. A size is padded to the first that holds it.

// The 1, 2, … `most` buckets that add the least padding, where a size in a bucket takes its weight
// times the bucket to that power. Exact, in O(most × sizes²). Ends early once every size has a
// bucket.
std::vector<Buckets> best_buckets(const std::map<std::int64_t, double>& weight_of_size,
                                  std::size_t most, int power = 1);

}  // namespace compilescope
