#pragma once

#include <string_view>

#include "read/trace/events.h"

namespace compilescope::trace {

// Picks the few facts that we need out of a `dynamo_cpp_guards_str` payload, tabs and all.
GuardTree read_guard_tree(std::string_view payload, bool is_recompile, TextPool& pool);

// The value that `value_guards` pins for the subject of a failed guard; empty if it pins none.
std::string_view pinned_value(std::string_view value_guards, const GuardFailure& failure);

}  // namespace compilescope::trace
