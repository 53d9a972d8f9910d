#pragma once

#include <memory>

#include "read/format_reader.h"
#include "read/options.h"

namespace compilescope {

// Reads what a job printed. Messages may lie anywhere in a text, so it recognises nearly any: ask
// it last. `options` must outlive the reader.
std::unique_ptr<FormatReader> make_console_reader(const ReadOptions& options);

}  // namespace compilescope
