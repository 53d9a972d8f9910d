#pragma once

#include <string>
#include <vector>

namespace compilescope {

// Runs the program on the arguments after its name, and returns the exit status.
int run_program(std::vector<std::string> arguments);

}  // namespace compilescope
