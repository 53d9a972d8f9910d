#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "input/byte_stream.h"
#include "input/problem.h"

namespace compilescope {

// Null unless `head`, the start of `stream`, is gzip or zstd. A stream that is cut or damaged ends
// after its last good byte and tells `on_problem`, which must outlive it.
std::unique_ptr<ByteStream> open_compressed(std::string_view head, ByteStream& stream,
                                            const std::string& name, const ProblemSink& on_problem);

// The name of a format that is recognised but cannot be unpacked; empty for any other.
std::string_view unsupported_compression(std::string_view head);

}  // namespace compilescope
