#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>

#include "read/growing/growing_run.h"

namespace compilescope {

// Finds out that a job is over. A run folder says so. Other logs do not, but the processes that
// were seen writing them on this machine can be asked.
class JobEnd {
 public:
  // `now` is in seconds. Ask before the last reading, or that may miss the last bytes.
  bool has_come(const GrowingRun& run, double now);

 private:
  bool have_writers_gone(const GrowingRun& run, double now);

  std::size_t logs_searched_ = 0;
  std::uint64_t bytes_seen_ = 0;
  std::set<pid_t> writers_;
  std::optional<double> gone_since_;
};

}  // namespace compilescope
