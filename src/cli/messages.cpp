#include "cli/messages.h"

#include <fmt/format.h>

#include <cstdio>
#include <string>

#include "base/strings.h"
#include "base/utf8.h"

namespace compilescope {

void say(std::string_view message) {
  std::fputs(fmt::format("compilescope: {}\n", printable(message)).c_str(), stderr);
}

void warn(std::string_view message) {
  say(fmt::format("warning: {}", message));
}

void say_error(std::string_view problem, std::string_view next_step) {
  say(fmt::format("error: {}", problem));
  while (!next_step.empty()) {
    std::fputs(fmt::format("  {}\n", printable(consume_line(next_step))).c_str(), stderr);
  }
}

}  // namespace compilescope
