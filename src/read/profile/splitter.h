#pragma once

// Cuts a Chrome trace of any size into pieces that can be parsed alone:
//
//   {"schemaVersion": 1, "traceEvents": [{"ph": "X", …}, {…}], "traceName": "t"}
//    └── on_member ───┘                  └ on_event ──┘  └─┘   └─ on_member ──┘
//
// PyTorch has written names with bare quotes in them. A string therefore ends at its line's end,
// so that such an event costs only itself.

#include <string_view>

#include "base/function_ref.h"
#include "input/byte_stream.h"

namespace compilescope {

struct TracePieces {
  // Both texts are followed by kJsonPadding readable bytes. A member is given as `{"key": value}`.
  FunctionRef<void(std::string_view json)> on_event;
  FunctionRef<void(std::string_view json)> on_member;
};

// False if the stream ends before the trace does.
bool split_chrome_trace(ByteStream& stream, const TracePieces& pieces);

}  // namespace compilescope
