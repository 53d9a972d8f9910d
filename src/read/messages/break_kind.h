#pragma once

#include "model/graph_break.h"

namespace compilescope {

// Sets the kind and the subject from PyTorch's words and the stack, which must be filled in.
void classify_break(GraphBreak& graph_break, TextPool& pool);

}  // namespace compilescope
