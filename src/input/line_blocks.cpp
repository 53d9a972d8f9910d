#include "input/line_blocks.h"

#include <algorithm>
#include <cstring>

#include "input/limits.h"

namespace compilescope {
namespace {

// The end of the last line that ends in `text` at or after `from`; 0 if there is none. A CR at the
// very end does not count, as its LF may be yet to come.
std::size_t last_line_end(std::string_view text, std::size_t from) {
  std::size_t end = text.size();
  while (end > from && text[end - 1] == '\r') {
    --end;
  }
  const std::size_t first = from > 0 && end > from ? from - 1 : from;
  const std::string_view fresh = text.substr(first, end - first);
  if (fresh.find('\n') == std::string_view::npos && fresh.find('\r') == std::string_view::npos) {
    return 0;
  }
  while (!is_line_end(text[end - 1])) {
    --end;
  }
  return end;
}

}  // namespace

LineBlocks::LineBlocks(ByteStream& stream, std::size_t block_bytes)
    : stream_(stream), block_bytes_(std::max<std::size_t>(block_bytes, 1)) {}

std::string_view LineBlocks::next() {
  drop_front(handed_out_);
  handed_out_ = 0;
  std::size_t searched = 0;
  while (true) {
    handed_out_ = last_line_end({buffer_.data(), filled_}, searched);
    if (handed_out_ > 0) {
      break;
    }
    searched = filled_;
    if (filled_ > kMaxLineBytes) {
      skip_overlong_line();
      searched = 0;
    } else if (!read_more()) {
      handed_out_ = filled_;
      break;
    }
  }
  return {buffer_.data(), handed_out_};
}

void LineBlocks::drop_front(std::size_t size) {
  std::memmove(buffer_.data(), buffer_.data() + size, filled_ - size);
  filled_ -= size;
  offset_ += size;
}

bool LineBlocks::read_more() {
  if (buffer_.size() < filled_ + block_bytes_) {
    // Growing by doubling would hold two long lines' worth at once.
    constexpr std::size_t kLongLineBytes = std::size_t{4} << 20U;
    if (filled_ > kLongLineBytes && buffer_.capacity() < kMaxLineBytes) {
      buffer_.reserve(kMaxLineBytes + block_bytes_);
    }
    buffer_.resize(filled_ + block_bytes_);
  }
  const std::size_t size = stream_.read({buffer_.data() + filled_, block_bytes_});
  filled_ += size;
  return size > 0;
}

void LineBlocks::skip_overlong_line() {
  if (++overlong_lines_ == 1) {
    first_overlong_offset_ = offset_;
  }
  drop_front(filled_);
  while (filled_ == 0 && read_more()) {
    const std::string_view text(buffer_.data(), filled_);
    drop_front(std::min({text.find('\n'), text.find('\r'), filled_}));
  }
}

std::string_view consume_any_line(std::string_view& text) {
  // Two bounded searches beat a loop over bytes, also where one of the ends never occurs.
  constexpr std::size_t kWindow = 512;
  std::size_t end = 0;
  for (bool is_found = false; !is_found && end < text.size();) {
    const std::string_view window = text.substr(end, kWindow);
    const std::string_view up_to_lf = window.substr(0, window.find('\n'));
    const std::size_t size = std::min(up_to_lf.find('\r'), up_to_lf.size());
    is_found = size < window.size();
    end += size;
  }
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(std::min(text.find_first_not_of('\r', end), text.size()));
  if (text.starts_with('\n')) {
    text.remove_prefix(1);
  }
  return line;
}

}  // namespace compilescope
