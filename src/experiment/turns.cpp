#include "experiment/turns.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <filesystem>
#include <utility>

#include "job/free_memory.h"
#include "job/repeated_input.h"
#include "job/scratch_folder.h"
#include "job/system.h"

namespace compilescope {
namespace {

constexpr std::array kPipes{"to_leader", "to_follower"};
// A change may need more memory than the unchanged job, as CUDA graphs do.
constexpr std::int64_t kRunsToFit = 3;

}  // namespace

bool can_take_turns(const TrialRun& run, const StepFacts& facts) {
  const std::optional<PeakMemory>& peak = run.observation.peak_memory;
  const bool fits = peak && kRunsToFit * peak->host < free_memory() &&
                    kRunsToFit * peak->device.value_or(0) <= peak->device_capacity;
  // Workers would fill their queue during the other run's turn, and so hide the wait for them.
  return fits && run.observation.stepping_processes == 1 && !facts.works_in_background &&
         run.saw_patched_files && !RepeatedInput::has_kept_any();
}

RunPair run_in_turns(TrialSpec leader, FunctionRef<TrialSpec()> follower, int first_step,
                     int steps_per_turn) {
  const ScratchFolder folder;
  for (const char* name : kPipes) {
    checked(::mkfifo((folder.path() / name).c_str(), S_IRUSR | S_IWUSR), "making a pipe");
  }
  RunPair pair;
  JobSpec& job = leader.record.job;
  leader.turns = {folder.path(), true, first_step, steps_per_turn};
  // Jobs are followed by the main thread, so the follower's whole run lies within one look at this.
  job.should_stop = [&, should_stop = std::move(job.should_stop)](double elapsed) {
    if (pair.follower) {
      for (const char* name : kPipes) {  // Frees a leader that waits for one that never came.
        open_descriptor(folder.path() / name, O_RDWR);
      }
    } else if (std::filesystem::exists(folder.path() / "ready")) {
      TrialSpec spec = follower();
      spec.turns = {folder.path(), false, first_step, steps_per_turn};
      pair.follower = run_trial(spec);
    }
    return should_stop && should_stop(elapsed);
  };
  pair.leader = run_trial(leader);
  return pair;
}

}  // namespace compilescope
