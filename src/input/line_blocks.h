#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "input/byte_stream.h"

namespace compilescope {

// Cuts a stream into blocks of whole lines. CR ends a line as LF does, because a progress bar may
// draw for hours without an LF. A line longer than kMaxLineBytes is left out.
class LineBlocks {
 public:
  LineBlocks(ByteStream& stream, std::size_t block_bytes);

  // Empty at the end. Only the last block can lack a line end. Valid until the next call.
  std::string_view next();
  // Of the latest block.
  std::uint64_t offset() const { return offset_; }

  std::int64_t overlong_lines() const { return overlong_lines_; }
  std::optional<std::uint64_t> first_overlong_offset() const { return first_overlong_offset_; }

 private:
  void drop_front(std::size_t size);
  bool read_more();
  void skip_overlong_line();

  ByteStream& stream_;
  std::size_t block_bytes_;
  std::string buffer_;
  std::size_t filled_ = 0;
  std::size_t handed_out_ = 0;
  std::uint64_t offset_ = 0;
  std::int64_t overlong_lines_ = 0;
  std::optional<std::uint64_t> first_overlong_offset_;
};

constexpr bool is_line_end(char c) {
  return c == '\n' || c == '\r';
}

// Takes a line off `text`, with its LF, CR, or any number of CRs and an LF.
std::string_view consume_any_line(std::string_view& text);

}  // namespace compilescope
