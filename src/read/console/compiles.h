#pragma once

#include <vector>

#include "model/compile.h"
#include "read/console/event.h"

namespace compilescope {

// Joins one process's events, in the order logged, into compiles. PyTorch tells of some things
// twice, as a warning and in a log that was switched on; each is kept once.
std::vector<Compile> compiles_of(std::vector<Event> events);

}  // namespace compilescope
