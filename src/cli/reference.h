#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace compilescope {

// docs/reference.md: every command, option and rule, as Markdown.
std::string markdown_reference(const std::vector<CommandSpec>& specs);

}  // namespace compilescope
