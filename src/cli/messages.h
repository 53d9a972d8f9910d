#pragma once

#include <string_view>

namespace compilescope {

// Each writes one line to standard error, made harmless for a terminal.
void say(std::string_view message);
void warn(std::string_view message);
void say_error(std::string_view problem, std::string_view next_step);

}  // namespace compilescope
