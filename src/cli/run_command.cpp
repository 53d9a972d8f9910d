#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/messages.h"
#include "trial/recorded_job.h"
#include "trial/run_folder.h"

namespace compilescope {
namespace {

class RunCommand final : public Command {
 public:
  CommandSpec spec() override {
    return {.name = "run",
            .summary = "Record an unmodified job, then report",
            .options = {{"-o,--output", "DIR", "A new or empty folder for the evidence", &folder_},
                        {.names = "--steps",
                         .value_name = "N",
                         .help = "Stop the job after N steps",
                         .target = &steps_,
                         .minimum = 1}},
            .job = &command_};
  }

  int run() override {
    const auto folder = make_output_folder(folder_, "run", Sharing::kWithOtherNodes);
    const RecordResult result =
        record_job({.job = {.command = command_}, .folder = folder, .step_limit = steps_});
    say(fmt::format("the evidence is in {}", folder.string()));
    return result.job.exit_status;
  }

 private:
  std::optional<std::string> folder_;
  std::optional<int> steps_;
  std::vector<std::string> command_;
};

}  // namespace

std::unique_ptr<Command> make_run_command() {
  return std::make_unique<RunCommand>();
}

}  // namespace compilescope
