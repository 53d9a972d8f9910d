#include "read/trace/records.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/byte_masks.h"
#include "base/error.h"
#include "base/json_cursor.h"
#include "base/strings.h"
#include "base/wording.h"
#include "input/limits.h"

namespace compilescope {
namespace {

constexpr auto npos = std::string_view::npos;

// Whether any of 64 bytes is an LF that no tab follows. Payloads have many short lines, so this
// beats a memchr for each.
bool may_hold_record_end(const char* at) {
  return (Chunk(at).find('\n') & ~Chunk(at + 1).find('\t')) != 0;
}

// Where the first record begins whose preceding LF lies at `from` or later.
std::size_t find_record_start(std::string_view text, std::size_t from) {
  constexpr std::size_t kStride = Chunk::kBytes;
  for (; from + 1 < text.size(); from += kStride) {
    if (from + kStride < text.size() && !may_hold_record_end(&text[from])) {
      continue;
    }
    const std::string_view window = text.substr(0, std::min(from + kStride, text.size() - 1));
    for (std::size_t at = window.find('\n', from); at != npos; at = window.find('\n', at + 1)) {
      if (const char next = text[at + 1]; next != '\t' && next != '\n' && next != '\r') {
        return at + 1;
      }
    }
  }
  return npos;
}

TraceRecord make_record(std::string_view bytes, std::uint64_t offset, bool is_last) {
  const std::string_view line = consume_line(bytes);
  return {offset, line, bytes, is_last};
}

}  // namespace

std::optional<RecordPrefix> parse_record_prefix(std::string_view line) {
  constexpr std::size_t kDateLength = 13;
  if (line.size() < 24 || line[0] != 'V' || !is_digit(line[1]) || line[5] != ' ' ||
      line[8] != ':') {
    return std::nullopt;
  }
  const std::size_t end = line.find(']');
  const std::size_t envelope = end == npos ? npos : line.find("] {", end);
  if (envelope == npos || envelope < kDateLength + 1) {
    return std::nullopt;
  }
  const std::string_view after_time =
      line.substr(std::min(line.find(' ', kDateLength), envelope) + 1);
  return RecordPrefix{line.substr(1, kDateLength),
                      parse_int64(after_time.substr(0, after_time.find(' '))),
                      trim_end(line.substr(envelope + 2))};
}

std::string payload_text(std::string_view payload) {
  // A lone CR is part of the text, unless the whole file has Windows line ends.
  const bool has_crlf = payload.ends_with("\r\n");
  std::string text;
  text.reserve(payload.size());
  while (!payload.empty()) {
    std::string_view line = consume_line(payload);
    if (has_crlf) {
      consume_suffix(line, "\r");
    }
    if (consume(line, "\t")) {
      text.append(line).push_back('\n');
    }
  }
  if (!text.empty()) {
    text.pop_back();
  }
  return text;
}

void RecordScanner::scan(ByteStream& stream, ByteRange range, std::string_view input_name,
                         FunctionRef<void(const TraceRecord&)> visit) {
  std::uint64_t offset = range.first_byte_needed();  // Of the buffer's first byte.
  std::size_t size = 0;
  bool is_before_range = range.begin > 0;
  while (true) {
    if (buffer_.size() < size + block_bytes_ + kJsonPadding) {
      buffer_.resize(size + size / 2 + block_bytes_ + kJsonPadding);
    }
    const std::size_t added = stream.read({&buffer_[size], block_bytes_});
    std::size_t searched = size == 0 ? 0 : size - 1;
    size += added;
    const std::string_view text(buffer_.data(), size);

    std::size_t start = 0;
    for (std::size_t next = 0; (next = find_record_start(text, searched)) != npos;
         start = searched = next) {
      if (!std::exchange(is_before_range, false)) {
        visit(make_record(text.substr(start, next - start), offset + start, false));
      }
      if (offset + next >= range.end) {
        return;
      }
    }
    if (added == 0) {
      if (!is_before_range && start < size) {
        visit(make_record(text.substr(start), offset + start, true));
      }
      return;
    }
    if (is_before_range) {
      if (offset + size > range.end) {
        return;
      }
      start = size - 1;
    }
    std::memmove(buffer_.data(), &buffer_[start], size - start);
    offset += start;
    size -= start;
    if (size > kMaxLineBytes) {
      throw Error(fmt::format("{}: the record at byte {} is larger than the limit of {}",
                              input_name, offset, format_bytes(kMaxLineBytes)),
                  "PyTorch writes no such record. Check that the file is a whole, unedited "
                  "TORCH_TRACE log.");
    }
  }
}

}  // namespace compilescope
