#pragma once

// One run of a job under the conditions of an experiment: empty compile caches, fixed seeds,
// captured output, COMPILESCOPE_TRIAL=1, and some cures switched on from outside.

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/fix.h"
#include "trial/observation.h"
#include "trial/recorded_job.h"

namespace compilescope {

struct TrialSpec {
  RecordSpec record;  // The job's output goes to output.txt in its folder.
  std::vector<Cure> cures;
  // Makes Inductor draw the random numbers that eager would, however the graphs are cut.
  bool uses_eager_random = false;
  bool keeps_caches = false;  // Uses the user's own compile caches, where times do not matter.
  // Runs in place of the script. It holds the cures, which are then not applied from outside.
  struct StandIn {
    std::filesystem::path script;
    std::filesystem::path copy;
  };
  std::optional<StandIn> stand_in;
};

struct TrialRun {
  std::filesystem::path folder;
  JobResult job;
  // Why the job did not run through, as a clause; empty if it did.
  std::string failure;
  Report report;  // Has no processes if the job left no evidence.
  Observation observation;
  std::set<Location> captured_lines;  // The user's lines that put a tensor operation in a graph.
};

// Throws Error if the job cannot be started.
TrialRun run_trial(const TrialSpec& spec);

}  // namespace compilescope
