#pragma once

#include <string_view>

#include "model/guard_failure.h"

namespace compilescope {

// Reads one recompile reason of any PyTorch version, with or without its "3/0: " entry id, its
// trailing comments and its "User stack trace:" lines.
GuardFailure parse_guard_failure(std::string_view reason, TextPool& pool);

}  // namespace compilescope
