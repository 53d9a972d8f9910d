#pragma once

#include <memory>
#include <vector>

#include "cli/command.h"

namespace compilescope {

// Each is defined in the file of its name.
std::unique_ptr<Command> make_run_command();
std::unique_ptr<Command> make_watch_command();
std::unique_ptr<Command> make_report_command();
std::unique_ptr<Command> make_show_command();
std::unique_ptr<Command> make_fix_command();
std::unique_ptr<Command> make_numerics_command();
std::unique_ptr<Command> make_diff_command();
std::unique_ptr<Command> make_check_command();
std::unique_ptr<Command> make_rules_command();
std::unique_ptr<Command> make_completion_command();

// In the order that --help lists them.
std::vector<std::unique_ptr<Command>> all_commands();

}  // namespace compilescope
