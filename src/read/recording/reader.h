#pragma once

#include <memory>

#include "read/format_reader.h"
#include "read/options.h"

namespace compilescope {

// `options` must outlive the reader.
std::unique_ptr<FormatReader> make_recording_reader(const ReadOptions& options);

}  // namespace compilescope
