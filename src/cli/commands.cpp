#include "cli/commands.h"

namespace compilescope {

std::vector<std::unique_ptr<Command>> all_commands() {
  std::vector<std::unique_ptr<Command>> commands;
  for (const auto make :
       {make_run_command, make_watch_command, make_report_command, make_show_command,
        make_fix_command, make_numerics_command, make_diff_command, make_check_command,
        make_rules_command, make_completion_command}) {
    commands.push_back(make());
  }
  return commands;
}

}  // namespace compilescope
