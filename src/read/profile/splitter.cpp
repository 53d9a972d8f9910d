#include "read/profile/splitter.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/byte_masks.h"
#include "base/json_cursor.h"
#include "base/strings.h"

namespace compilescope {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{256} << 10U;
constexpr std::size_t kLongestPiece = std::size_t{16} << 20U;

// Sets the bits from each odd set bit up to the next one: from quotes, what is within strings.
std::uint64_t prefix_xor(std::uint64_t bits) {
  for (unsigned shift = 1; shift < 64; shift *= 2) {
    bits ^= bits << shift;
  }
  return bits;
}

}  // namespace

bool TraceSplitter::read_block(TracePieces& pieces) {
  pieces_ = &pieces;
  pieces.events.clear();
  pieces.members.clear();
  pieces.event_from_earlier_blocks = std::string();
  pieces.block.resize(kBlockBytes + kJsonPadding);
  block_ = {pieces.block.data(), stream_.read({pieces.block.data(), kBlockBytes})};
  piece_start_ = 0;
  for (std::size_t at = scan_chunks(0); at < block_.size(); at = scan_chunks(at)) {
    for (const std::size_t end = std::min(at + Chunk::kBytes, block_.size()); at < end; ++at) {
      scan_byte(at);
    }
  }
  if (!is_in_events_ || is_in_event()) {
    keep(block_.size());
  }
  return !block_.empty();
}

// Does what scan_byte would, while the chunks are events with no escape and no broken string.
// Returns where it stopped.
std::size_t TraceSplitter::scan_chunks(std::size_t at) {
  for (; is_in_events_ && !is_escaped_ && at + Chunk::kBytes <= block_.size();
       at += Chunk::kBytes) {
    const Chunk chunk(block_.data() + at);
    const std::uint64_t in_string =
        prefix_xor(chunk.find('"')) ^ (is_in_string_ ? ~std::uint64_t{0} : 0);
    if ((chunk.find('\\', '\n') & in_string) != 0) {
      break;
    }
    is_in_string_ = (in_string >> 63U) != 0;
    for (std::uint64_t brackets = chunk.find('{', '}', '[', ']') & ~in_string; brackets != 0;
         brackets &= brackets - 1) {
      const std::size_t bracket = at + static_cast<std::size_t>(std::countr_zero(brackets));
      scan_bracket(bracket);
      if (!is_in_events_) {
        is_in_string_ = false;
        return bracket + 1;
      }
    }
  }
  return at;
}

void TraceSplitter::scan_byte(std::size_t at) {
  const char c = block_[at];
  if (is_escaped_) {
    is_escaped_ = false;
  } else if (is_in_string_) {
    is_escaped_ = c == '\\';
    is_in_string_ = c != '"' && c != '\n';
  } else if (c == '"') {
    is_in_string_ = true;
  } else if (c == ',' && depth_ == 1) {
    end_member(at);
  } else {
    scan_bracket(at);
  }
}

// Within an event only braces count, so that a bare `[` in a name costs no more than that event.
void TraceSplitter::scan_bracket(std::size_t at) {
  const char c = block_[at];
  if (c == '{' || (c == '[' && !is_in_event())) {
    open(at);
  } else if (c == '}' || (c == ']' && !is_in_event())) {
    close(at);
  }
}

void TraceSplitter::open(std::size_t at) {
  ++depth_;
  if (depth_ == 1) {
    begin_piece(at + 1);
  } else if (depth_ == 2 && block_[at] == '[') {
    keep(at);
    is_in_events_ = trim(before(piece_, ":")) == "\"traceEvents\"";
  } else if (depth_ == 3 && is_in_events_) {
    begin_piece(at);
  }
}

void TraceSplitter::close(std::size_t at) {
  --depth_;
  if (depth_ == 0) {
    end_member(at);
    has_ended_ = true;
  } else if (depth_ == 1 && is_in_events_) {
    is_in_events_ = false;
    begin_piece(at + 1);
  } else if (depth_ == 2 && is_in_events_) {
    end_event(at + 1);
  }
}

void TraceSplitter::begin_piece(std::size_t at) {
  piece_.clear();
  piece_start_ = at;
}

// An overlong piece is cut, and then fails to parse.
void TraceSplitter::keep(std::size_t end) {
  if (piece_.size() < kLongestPiece) {
    piece_.append(block_.substr(piece_start_, end - piece_start_));
  }
  piece_start_ = end;
}

void TraceSplitter::end_event(std::size_t end) {
  if (piece_.empty()) {
    pieces_->events.push_back(block_.substr(piece_start_, end - piece_start_));
    return;
  }
  keep(end);
  std::string& event = pieces_->event_from_earlier_blocks;
  event = std::exchange(piece_, {});
  const std::size_t size = event.size();
  event.append(kJsonPadding, ' ');
  pieces_->events.emplace_back(event.data(), size);
}

void TraceSplitter::end_member(std::size_t end) {
  keep(end);
  if (!trim(piece_).empty()) {
    pieces_->members.push_back("{" + piece_ + "}");
  }
  begin_piece(end + 1);
}

}  // namespace compilescope
