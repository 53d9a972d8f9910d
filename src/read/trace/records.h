#pragma once

// A TORCH_TRACE log is a series of records:
//
//   V1225 04:07:03.057000 6028 torch/_dynamo/guards.py:5625] {"artifact": {…}, "frame_id": 0, …}
//   <TAB>first line of the payload, if the envelope above has a "has_payload" key
//   <TAB>second line
//
// So a record begins at each line that does not start with a tab, and a reader that is dropped
// anywhere in a file can find the next one. Blank lines belong to the record before them.

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "base/function_ref.h"
#include "input/byte_stream.h"

namespace compilescope {

// kJsonPadding readable bytes follow both texts.
struct TraceRecord {
  std::uint64_t offset = 0;
  std::string_view line;     // Without its LF.
  std::string_view payload;  // With its tabs and its last LF.
  bool is_last = false;      // The input ends with it, so it may be cut short.
};

struct RecordPrefix {
  std::string_view date;  // "1225 04:07:03"
  std::optional<std::int64_t> pid;
  std::string_view envelope;
};

// Empty if the line is not a record's.
std::optional<RecordPrefix> parse_record_prefix(std::string_view line);

// The payload as PyTorch had it: no tabs, and no LF at the end.
std::string payload_text(std::string_view payload);

// Which records of a file to visit: those that begin in [begin, end).
struct ByteRange {
  std::uint64_t begin = 0;
  std::uint64_t end = std::numeric_limits<std::uint64_t>::max();

  // Where the stream must stand: a byte early, to see whether a line ends there.
  std::uint64_t first_byte_needed() const { return begin == 0 ? 0 : begin - 1; }
};

// Cuts a stream into records. It keeps its buffer between streams: use one for each thread.
class RecordScanner {
 public:
  explicit RecordScanner(std::size_t block_bytes) : block_bytes_(block_bytes) {}

  // Throws Error, naming the input, for a record of more than kMaxLineBytes, payload included.
  void scan(ByteStream& stream, ByteRange range, std::string_view input_name,
            FunctionRef<void(const TraceRecord&)> visit);

 private:
  std::size_t block_bytes_;
  std::string buffer_;
};

}  // namespace compilescope
