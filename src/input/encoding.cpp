#include "input/encoding.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>

#include "base/strings.h"
#include "base/utf8.h"
#include "input/filter_stream.h"
#include "input/peek_stream.h"

namespace compilescope {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kBlockBytes = std::size_t{64} << 10U;
constexpr char32_t kByteOrderMark = 0xFEFF;
constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";

struct WideEncoding {
  std::size_t unit_bytes = 2;
  bool is_big_endian = false;
};

// Without a mark, UTF-16 shows in that every other byte of ASCII text is zero.
std::optional<WideEncoding> guess_utf16(std::string_view head) {
  constexpr std::size_t kSampleBytes = 512;
  const std::size_t units = std::min(head.size(), kSampleBytes) / 2;
  std::size_t little = 0;
  std::size_t big = 0;
  for (std::size_t unit = 0; unit < units; ++unit) {
    const char first = head[2 * unit];
    const char second = head[(2 * unit) + 1];
    little += first != '\0' && second == '\0' ? 1 : 0;
    big += first == '\0' && second != '\0' ? 1 : 0;
  }
  if (units < 4 || 4 * std::max(little, big) < 3 * units) {
    return std::nullopt;
  }
  return WideEncoding{.is_big_endian = big > little};
}

std::optional<WideEncoding> wide_encoding(std::string_view head) {
  if (head.starts_with("\xff\xfe\0\0"sv) || head.starts_with("\0\0\xfe\xff"sv)) {
    return WideEncoding{.unit_bytes = 4, .is_big_endian = head.front() == '\0'};
  }
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff")) {
    return WideEncoding{.is_big_endian = head.front() == '\xfe'};
  }
  return guess_utf16(head);
}

class WideTextStream final : public FilterStream {
 public:
  WideTextStream(ByteStream& stream, WideEncoding encoding)
      : stream_(stream), encoding_(encoding) {}

 private:
  bool make_piece(std::string& piece) override {
    const std::size_t size = read_fully(stream_, block_);
    for (std::size_t at = 0; at + encoding_.unit_bytes <= size; at += encoding_.unit_bytes) {
      append_unit(piece, unit_at(at));
    }
    return size == block_.size();
  }

  char32_t unit_at(std::size_t at) const {
    char32_t unit = 0;
    for (std::size_t byte = 0; byte < encoding_.unit_bytes; ++byte) {
      const std::size_t index = encoding_.is_big_endian ? byte : encoding_.unit_bytes - 1 - byte;
      unit = (unit << 8U) | static_cast<unsigned char>(block_[at + index]);
    }
    return unit;
  }

  void append_unit(std::string& piece, char32_t unit) {
    constexpr char32_t kHigh = 0xD800;
    constexpr char32_t kLow = 0xDC00;
    constexpr char32_t kPayload = 0x3FF;
    if (high_surrogate_ != 0 && (unit & ~kPayload) == kLow) {
      unit = 0x10000 + ((high_surrogate_ & kPayload) << 10U) + (unit & kPayload);
    } else if (high_surrogate_ != 0) {
      append_code_point(piece, kReplacementCharacter);
    }
    high_surrogate_ = (unit & ~kPayload) == kHigh ? unit : 0;
    // Files that were joined have marks in the middle.
    if (high_surrogate_ == 0 && unit != kByteOrderMark) {
      append_code_point(piece, unit);
    }
  }

  ByteStream& stream_;
  WideEncoding encoding_;
  std::string block_ = std::string(kBlockBytes, '\0');
  char32_t high_surrogate_ = 0;
};

class TailStream final : public ByteStream {
 public:
  TailStream(ByteStream& stream, std::size_t skipped_bytes) : stream_(stream) {
    std::string skipped(skipped_bytes, '\0');
    read_fully(stream, skipped);
  }

  std::size_t read(std::span<char> buffer) override { return stream_.read(buffer); }

 private:
  ByteStream& stream_;
};

}  // namespace

std::unique_ptr<ByteStream> open_as_utf8(std::string_view head, ByteStream& stream) {
  if (const std::optional<WideEncoding> encoding = wide_encoding(head)) {
    return std::make_unique<WideTextStream>(stream, *encoding);
  }
  std::string_view text = head;
  while (consume(text, kUtf8Mark)) {
  }
  if (text.size() < head.size()) {
    return std::make_unique<TailStream>(stream, head.size() - text.size());
  }
  return nullptr;
}

bool looks_binary(std::string_view head) {
  constexpr std::size_t kSampleBytes = 4096;
  constexpr std::size_t kBytesPerControl = 20;  // Random bytes have one in ten.
  const std::string_view sample = head.substr(0, kSampleBytes);
  const auto controls = std::ranges::count_if(sample, [](char c) {
    return static_cast<unsigned char>(c) < ' ' && !is_space(c) && c != '\x1b' && c != '\b';
  });
  return static_cast<std::size_t>(controls) * kBytesPerControl > sample.size();
}

}  // namespace compilescope
