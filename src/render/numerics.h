#pragma once

#include <string>

#include "model/numerics.h"
#include "render/terminal.h"

namespace compilescope {

std::string numerics_text(const NumericsReport& report, TerminalStyle style);
std::string numerics_json(const NumericsReport& report);

}  // namespace compilescope
