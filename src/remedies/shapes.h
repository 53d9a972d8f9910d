#pragma once

// What the sizes that a trial saw say about static shapes.

#include <cstdint>
#include <optional>
#include <vector>

#include "model/job_facts.h"
#include "model/sizes.h"

namespace compilescope {

// How many versions of one function the job's Dynamo compiles before it falls back to eager.
int recompile_limit_of(const JobFacts& facts);

// Whether a static version for each set of sizes is worth a trial: they fit in the limit, and so
// few came only once that new ones are unlikely.
bool few_sizes_recur(const SizesSeen& seen, int recompile_limit);
// Whether that holds for every function whose sizes vary at all.
bool has_few_sizes(const JobFacts& facts);

struct PaddingCosts {
  std::optional<double> seconds_per_compile;
  std::optional<double> step_seconds;  // Taken to grow in proportion to the padded sizes.
  std::optional<std::int64_t> horizon_steps;
};

// One for each function whose sizes vary, in at most three independent ways. With one way the
// options are the best possible; with more, the best combinations of each axis's own best buckets.
std::vector<PaddingPlan> plan_padding(const JobFacts& facts, const PaddingCosts& costs);

}  // namespace compilescope
