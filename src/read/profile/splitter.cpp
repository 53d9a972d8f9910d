#include "read/profile/splitter.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "base/json_cursor.h"
#include "base/strings.h"

namespace compilescope {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{256} << 10U;
constexpr std::size_t kLongestPiece = std::size_t{16} << 20U;

constexpr std::array<bool, 256> marks(std::string_view characters) {
  std::array<bool, 256> table{};
  for (const char c : characters) {
    table[static_cast<unsigned char>(c)] = true;
  }
  return table;
}

constexpr auto kMattersInString = marks("\"\\\n");
constexpr auto kMattersInEvent = marks("\"{}");
constexpr auto kMattersElsewhere = marks("\"{}[],");

class Splitter {
 public:
  explicit Splitter(const TracePieces& pieces) : pieces_(pieces) {}

  // kJsonPadding readable bytes follow `block`.
  void feed(std::string_view block) {
    block_ = block;
    piece_start_ = 0;
    for (std::size_t at = 0; at < block.size(); ++at) {
      if (is_escaped_) {
        is_escaped_ = false;
        continue;
      }
      const bool* matters = is_in_string_   ? kMattersInString.data()
                            : is_in_event() ? kMattersInEvent.data()
                                            : kMattersElsewhere.data();
      const char* bytes = block.data();
      while (at < block.size() && !matters[static_cast<unsigned char>(bytes[at])]) {
        ++at;
      }
      if (at < block.size()) {
        step(at);
      }
    }
    if (!is_in_events_ || is_in_event()) {
      keep(block.size());
    }
  }

  bool is_whole() const { return has_ended_; }

 private:
  bool is_in_event() const { return is_in_events_ && depth_ > 2; }

  void step(std::size_t at) {
    const char c = block_[at];
    if (is_in_string_) {
      is_escaped_ = c == '\\';
      is_in_string_ = is_escaped_;
    } else if (c == '"') {
      is_in_string_ = true;
    } else if (c == '{' || c == '[') {
      open(at);
    } else if (c == '}' || c == ']') {
      close(at);
    } else if (depth_ == 1) {
      end_member(at);
    }
  }

  void open(std::size_t at) {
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

  void close(std::size_t at) {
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

  void begin_piece(std::size_t at) {
    piece_.clear();
    piece_start_ = at;
  }

  // An overlong piece is cut, and then fails to parse.
  void keep(std::size_t end) {
    if (piece_.size() < kLongestPiece) {
      piece_.append(block_.substr(piece_start_, end - piece_start_));
    }
    piece_start_ = end;
  }

  std::string_view padded_piece() {
    const std::size_t size = piece_.size();
    piece_.append(kJsonPadding, ' ');
    return std::string_view(piece_).substr(0, size);
  }

  void end_event(std::size_t end) {
    if (piece_.empty()) {
      pieces_.on_event(block_.substr(piece_start_, end - piece_start_));
    } else {
      keep(end);
      pieces_.on_event(padded_piece());
    }
  }

  void end_member(std::size_t end) {
    keep(end);
    if (!trim(piece_).empty()) {
      piece_ = "{" + piece_ + "}";
      pieces_.on_member(padded_piece());
    }
    begin_piece(end + 1);
  }

  const TracePieces& pieces_;
  std::string_view block_;
  std::size_t piece_start_ = 0;  // In the block, of what `piece_` does not hold yet.
  std::string piece_;
  std::int64_t depth_ = 0;
  bool is_in_string_ = false;
  bool is_escaped_ = false;
  bool is_in_events_ = false;
  bool has_ended_ = false;
};

}  // namespace

bool split_chrome_trace(ByteStream& stream, const TracePieces& pieces) {
  Splitter splitter(pieces);
  std::vector<char> block(kBlockBytes + kJsonPadding);
  while (const std::size_t size = stream.read({block.data(), kBlockBytes})) {
    splitter.feed({block.data(), size});
  }
  return splitter.is_whole();
}

}  // namespace compilescope
