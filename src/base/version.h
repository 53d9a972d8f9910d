#pragma once

#include <string_view>

namespace compilescope {

std::string_view program_version();

}  // namespace compilescope
