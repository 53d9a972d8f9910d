#pragma once

#include <string_view>

#include "model/graph_break.h"

namespace compilescope {

// Reads one whole graph-break message of any PyTorch version, from its "Graph break…" or
// "WON'T CONVERT…" line on, with log prefixes removed. A bare reason is read too.
// `is_counted` is set only where the words alone decide it (torch 2.10 on).
GraphBreak parse_break_message(std::string_view message, TextPool& pool);

}  // namespace compilescope
