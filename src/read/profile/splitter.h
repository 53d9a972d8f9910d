#pragma once

// Cuts a Chrome trace of any size into pieces that can be parsed alone:
//
//   {"schemaVersion": 1, "traceEvents": [{"ph": "X", …}, {…}], "traceName": "t"}
//    └─── a member ───┘                  └─ an event ─┘  └─┘   └── a member ──┘
//
// PyTorch has written names with bare quotes in them. A string therefore ends at its line's end,
// so that such an event costs only itself.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "input/byte_stream.h"

namespace compilescope {

// The pieces that end within one block of the stream.
struct TracePieces {
  std::vector<std::string_view> events;  // kJsonPadding readable bytes follow each.
  std::vector<std::string> members;      // Each as `{"key": value}`.

  std::vector<char> block;
  std::string event_from_earlier_blocks;
};

class TraceSplitter {
 public:
  explicit TraceSplitter(ByteStream& stream) : stream_(stream) {}

  // Replaces what `pieces` held. False at the stream's end.
  bool read_block(TracePieces& pieces);
  bool has_seen_end_of_trace() const { return has_ended_; }

 private:
  bool is_in_event() const { return is_in_events_ && depth_ > 2; }

  std::size_t scan_chunks(std::size_t at);
  void scan_byte(std::size_t at);
  void scan_bracket(std::size_t at);
  void open(std::size_t at);
  void close(std::size_t at);
  void begin_piece(std::size_t at);
  void keep(std::size_t end);
  void end_event(std::size_t end);
  void end_member(std::size_t end);

  ByteStream& stream_;
  TracePieces* pieces_ = nullptr;
  std::string_view block_;
  std::size_t piece_start_ = 0;  // In the block, of what `piece_` does not hold yet.
  std::string piece_;
  std::int64_t depth_ = 0;
  bool is_in_string_ = false;
  bool is_escaped_ = false;
  bool is_in_events_ = false;
  bool has_ended_ = false;
};

}  // namespace compilescope
