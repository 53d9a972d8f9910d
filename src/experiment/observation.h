#pragma once

// What the recorder's `trial` extension saw in a job.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "experiment/samples.h"
#include "model/job_facts.h"
#include "model/step_facts.h"
#include "patch/script.h"

namespace compilescope {

// In bytes, of the process that needs most.
struct PeakMemory {
  std::int64_t host = 0;
  std::optional<std::int64_t> device;  // What PyTorch reserved on a GPU.
  std::int64_t device_capacity = 0;    // What other programs leave of it.
};

struct Observation {
  JobFacts facts;
  std::vector<Script> scripts;   // Empty where all of the job's code is installed.
  std::vector<Results> results;  // By rank.
  std::string cure_error;        // What the changes' own code raised.
  std::string eager_stance;    // One of torch.compiler.set_stance's under which calls run eagerly.
  int steps_without_call = 0;  // Of anything compiled, added up over the processes.
  // Of the slowest process: the time from its first torch.compile to the end of its last step, less
  // what as many steady steps take. Unlike a report's warm-up, it includes what loads compiled
  // code.
  std::optional<double> startup_seconds;
  // What each step took in the first process, by its number and without the trial's own work.
  std::vector<double> step_seconds;
  int stepping_processes = 0;
  std::optional<PeakMemory> peak_memory;
  std::optional<StepFacts> survey;  // See step_survey.h.
  bool has_doubled_batch = false;
};

Observation read_observation(const std::filesystem::path& folder);

}  // namespace compilescope
