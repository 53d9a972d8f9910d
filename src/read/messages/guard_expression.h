#pragma once

#include <string>
#include <string_view>

#include "model/guard_failure.h"

namespace compilescope {

// Fills in the kind, subject and values from a guard written as Python: `len(xs) == 2`.
void classify_guard_expression(std::string_view expression, GuardFailure& failure, TextPool& pool);

// Puts back the L['…'] that messages leave off locals from torch 2.7 on.
std::string canonical_source(std::string_view source);

// "Small" for "<class '__main__.Small'>".
std::string_view class_name(std::string_view printed_class);

}  // namespace compilescope
