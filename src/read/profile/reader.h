#pragma once

#include <memory>

#include "read/format_reader.h"
#include "read/options.h"

namespace compilescope {

// Reads torch.profiler's Chrome traces, and joins each to the process whose log has its pid or
// rank. Finish it after the readers of logs.
std::unique_ptr<FormatReader> make_profile_reader(const ReadOptions& options);

}  // namespace compilescope
