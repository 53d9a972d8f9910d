#pragma once

// The remedies in catalog/, as the report and `fix` ask them. See remedy.h for writing one.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "model/change.h"
#include "model/job_facts.h"
#include "model/report.h"
#include "model/step_facts.h"
#include "syntax/source_files.h"

namespace compilescope {

// In the order of the search. Cures for breaks come first, since they change which functions are
// compiled, and with that the names and the need of the others.
enum class Round : std::uint8_t {
  kWholeGraphs,
  kBoundaries,  // For the breaks that nothing cures.
  kFewerVersions,
  kBroadSettings,
  kBlocks,
  kExclusion,
  kLimit,
  // These three are for later starts.
  kLastingCache,
  kStableKeys,
  kPrecompile,
  // These two are for a faster step: see tuning/tuning.h.
  kFirstCompile,
  kTuning,
};

// What a job still did when it was started again on the caches that it had filled.
struct RestartFacts {
  bool has_cacheable_graphs = false;
  bool recompiles_for_sizes = false;
  bool misses_for_inputs = false;  // A size or a number is not that of the first start.
  bool has_unkeyed_pass = false;
  bool has_cache_off = false;
  bool awaits_backward = false;  // It traces a backward pass that it never runs.
};

// A run whose trouble is to be cured, and the cures that it already had.
struct Symptoms {
  const Report& report;
  const JobFacts& facts;  // Empty outside trials.
  const std::vector<Change>& cures;
  std::optional<RestartFacts> restart = std::nullopt;  // Only under `fix --for restart`.
  const StepFacts* step = nullptr;                     // Only under `fix --for step`.
};

// A cure takes the place of an earlier one with its id.
std::vector<Change> propose(Round round, const Symptoms& symptoms);

// Adds each remedy's words to the findings that it applies to.
void add_advice(Report& report, const SourceFiles& sources);

// Whether the advice is that of a remedy which `fix` tries.
bool is_tried(const Advice& advice);

}  // namespace compilescope
