#pragma once

#include <string>

#include "compare/diff.h"
#include "render/terminal.h"

namespace compilescope {

std::string diff_text(const Diff& diff, TerminalStyle style);
std::string diff_markdown(const Diff& diff);
std::string diff_json(const Diff& diff);

}  // namespace compilescope
