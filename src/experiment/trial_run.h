#pragma once

// One run of a job under the conditions of an experiment: in a workspace, with its own compile
// caches, fixed seeds, captured output, COMPILESCOPE_TRIAL=1, and its files as a patch leaves them.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "experiment/observation.h"
#include "experiment/trial_caches.h"
#include "job/recorded_job.h"
#include "model/fix.h"
#include "patch/patch.h"
#include "remedies/remedies.h"

namespace compilescope {

// How much of torch.compile runs.
enum class Depth : std::uint8_t {
  kEager,
  kDynamo,  // Graphs run as captured, which is enough to count breaks and recompiles.
  kBackend,
};

// A run's part in taking turns with another: see turns.h.
struct TurnSpec {
  std::filesystem::path folder;
  bool leads = false;
  int first_step = 0;
  int steps = 1;  // Of a turn.
};

struct TrialSpec {
  RecordSpec record;  // The job's output goes to output.txt in its folder.
  std::vector<Change> changes;
  // Where the changes' code goes. Without any, it is run from outside as torch is imported.
  std::vector<Script> scripts;
  Depth depth = Depth::kBackend;
  // Makes Inductor draw the random numbers that eager would, however the graphs are cut.
  bool uses_eager_random = false;
  // Without them it has empty ones, which end with it.
  std::optional<TrialCaches> caches;
  int seed = 0;                // Of random numbers and of hashes, unless the job sets its own.
  bool doubles_batch = false;  // In the first compiled call, after which the job is stopped.
  bool keeps_caches = false;   // Uses the user's own compile caches, where times do not matter.
  bool keeps_files = false;    // It is the user's real job, so it has no workspace.
  std::optional<int> sampled_steps;  // Later ones give no results, so that they can be timed.
  std::optional<TurnSpec> turns;
};

struct TrialRun {
  std::filesystem::path folder;
  Depth depth = Depth::kBackend;
  Patch patch;
  bool saw_patched_files = true;  // If not, the patch's lines were run as torch was imported.
  JobResult job;
  // Why the job did not run through, as a clause; empty if it did.
  std::string failure;
  // These give the lines of the user's files, whatever the patch moved. A captured line that the
  // patch wrote has the number 0.
  Report report;  // Has no processes if the job left no evidence.
  Observation observation;
  std::optional<TrialCaches> caches;  // Those of its spec.

  Symptoms symptoms(const std::vector<Change>& had) const {
    return {.report = report,
            .facts = observation.facts,
            .cures = had,
            .step = observation.survey ? &*observation.survey : nullptr};
  }
};

// How long a later run may take, where the first took `seconds`.
double time_limit_after(double seconds, double at_least);

// Throws Error if the job cannot be started, or its workspace or folder gives out.
TrialRun run_trial(const TrialSpec& spec);

}  // namespace compilescope
