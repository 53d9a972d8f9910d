#include "base/error.h"
#include "cli/commands.h"

namespace compilescope {

std::unique_ptr<Command> make_run_command() {
  struct Pending final : Command {
    CommandSpec spec() override { return {.name = "run", .summary = "Not built yet"}; }
    int run() override { throw Error("run is not built yet", "Use another command."); }
  };
  return std::make_unique<Pending>();
}

}  // namespace compilescope
