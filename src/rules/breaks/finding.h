#pragma once

#include "rules/breaks/sites.h"
#include "rules/rule.h"

namespace compilescope {

// What the two rules about a break site say alike: all but the title and the severity.
Finding break_finding(const BreakSite& site, const Context& context);

// "MoE.forward", or "the forward pre-hook gather".
std::string where_it_breaks(const BreakSite& site, const Context& context);

}  // namespace compilescope
