#pragma once

#include <memory>

#include "read/format_reader.h"

namespace compilescope {

std::unique_ptr<FormatReader> make_recording_reader();

}  // namespace compilescope
