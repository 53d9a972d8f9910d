#pragma once

#include <memory>

#include "read/format_reader.h"

namespace compilescope {

// Reads the evidence that a JSON report carries: see fields.h.
std::unique_ptr<FormatReader> make_saved_reader();

}  // namespace compilescope
