#pragma once

#include <memory>
#include <string_view>

#include "input/byte_stream.h"

namespace compilescope {

// Turns UTF-16 and UTF-32 into UTF-8, and drops a byte-order mark. Null if `head`, the start of
// `stream`, shows that there is nothing to do.
std::unique_ptr<ByteStream> open_as_utf8(std::string_view head, ByteStream& stream);

// Whether bytes that are already decoded are mostly not text.
bool looks_binary(std::string_view head);

}  // namespace compilescope
