#pragma once

#include <cstdint>

namespace compilescope {

// The bytes that a new job could have: what the machine has available, within the limits of this
// program's control groups. 0 where the system does not tell.
std::int64_t free_memory();

}  // namespace compilescope
