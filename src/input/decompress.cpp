#include "input/decompress.h"

#define ZLIB_CONST
#include <fmt/format.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <cstdint>
#include <new>
#include <utility>

namespace compilescope {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kInputBytes = std::size_t{128} << 10U;
constexpr std::size_t kMostOutputBytes = std::size_t{1} << 30U;  // zlib counts in 32 bits.

struct Decoded {
  std::size_t size = 0;
  bool ends_frame = false;
  std::string fault;
};

class GzipDecoder {
 public:
  static constexpr std::string_view kName = "gzip";

  GzipDecoder() {
    constexpr int kGzipHeader = 16;
    if (inflateInit2(&state_, MAX_WBITS + kGzipHeader) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  ~GzipDecoder() { inflateEnd(&state_); }
  GzipDecoder(const GzipDecoder&) = delete;
  GzipDecoder& operator=(const GzipDecoder&) = delete;

  Decoded decode(std::string_view& input, std::span<char> output) {
    state_.next_in = reinterpret_cast<const Bytef*>(input.data());
    state_.avail_in = static_cast<uInt>(input.size());
    state_.next_out = reinterpret_cast<Bytef*>(output.data());
    state_.avail_out = static_cast<uInt>(output.size());
    const int status = inflate(&state_, Z_NO_FLUSH);
    input.remove_prefix(input.size() - state_.avail_in);
    Decoded decoded{.size = output.size() - state_.avail_out, .ends_frame = status == Z_STREAM_END};
    if (decoded.ends_frame) {
      inflateReset(&state_);
    } else if (status != Z_OK && status != Z_BUF_ERROR) {
      decoded.fault = state_.msg != nullptr ? state_.msg : "unknown fault";
    }
    return decoded;
  }

 private:
  z_stream state_{};
};

// The library's own limit of 128 MB on a frame's window bounds the memory.
class ZstdDecoder {
 public:
  static constexpr std::string_view kName = "zstd";

  ZstdDecoder() : state_(ZSTD_createDStream(), ZSTD_freeDStream) {
    if (!state_) {
      throw std::bad_alloc();
    }
  }

  Decoded decode(std::string_view& input, std::span<char> output) {
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{output.data(), output.size(), 0};
    const std::size_t status = ZSTD_decompressStream(state_.get(), &to, &from);
    input.remove_prefix(from.pos);
    return {.size = to.pos,
            .ends_frame = status == 0,
            .fault = ZSTD_isError(status) != 0 ? ZSTD_getErrorName(status) : ""};
  }

 private:
  std::unique_ptr<ZSTD_DStream, decltype(&ZSTD_freeDStream)> state_;
};

// Both formats allow several frames in a row, as `cat a.gz b.gz` makes them.
template <typename Decoder>
class DecodingStream final : public ByteStream {
 public:
  DecodingStream(ByteStream& stream, std::string name, const ProblemSink& on_problem)
      : stream_(stream), name_(std::move(name)), on_problem_(on_problem) {}

  std::size_t read(std::span<char> buffer) override {
    buffer = buffer.first(std::min(buffer.size(), kMostOutputBytes));
    while (!has_ended_ && !buffer.empty()) {
      const bool has_input = refill();
      if (is_between_frames_) {
        // Tapes and `dd` pad with zeros.
        input_.remove_prefix(std::min(input_.find_first_not_of('\0'), input_.size()));
        has_ended_ = !has_input;
        if (input_.empty()) {
          continue;
        }
      }
      const Decoded decoded = decoder_.decode(input_, buffer);
      is_between_frames_ = decoded.ends_frame;
      if (!decoded.fault.empty()) {
        give_up(fmt::format("is damaged ({})", decoded.fault));
      } else if (!has_input && decoded.size == 0 && !decoded.ends_frame) {
        give_up("is cut short");
      }
      if (decoded.size > 0) {
        return decoded.size;
      }
    }
    return 0;
  }

 private:
  bool refill() {
    if (input_.empty()) {
      input_ = {storage_.data(), stream_.read(storage_)};
      bytes_read_ += input_.size();
    }
    return !input_.empty();
  }

  void give_up(std::string_view why) {
    has_ended_ = true;
    on_problem_(
        {.file = name_,
         .message = fmt::format("the {} data {}; what precedes was read", Decoder::kName, why),
         .offset = bytes_read_ - input_.size()});
  }

  ByteStream& stream_;
  std::string name_;
  const ProblemSink& on_problem_;
  Decoder decoder_;
  std::string storage_ = std::string(kInputBytes, '\0');
  std::string_view input_;
  std::uint64_t bytes_read_ = 0;
  bool is_between_frames_ = false;
  bool has_ended_ = false;
};

// pzstd starts its files with a frame that decoders skip.
bool is_zstd(std::string_view head) {
  return head.starts_with("\x28\xb5\x2f\xfd") || head.starts_with("\x50\x2a\x4d\x18");
}

}  // namespace

std::unique_ptr<ByteStream> open_compressed(std::string_view head, ByteStream& stream,
                                            const std::string& name,
                                            const ProblemSink& on_problem) {
  if (head.starts_with("\x1f\x8b")) {
    return std::make_unique<DecodingStream<GzipDecoder>>(stream, name, on_problem);
  }
  if (is_zstd(head)) {
    return std::make_unique<DecodingStream<ZstdDecoder>>(stream, name, on_problem);
  }
  return nullptr;
}

std::string_view unsupported_compression(std::string_view head) {
  for (const auto& [magic, format] :
       {std::pair{"\3757zXZ"sv, "xz"sv}, std::pair{"7z\xbc\xaf"sv, "7z"sv},
        std::pair{"\x04\x22\x4d\x18"sv, "lz4"sv}, std::pair{"Rar!\x1a"sv, "rar"sv}}) {
    if (head.starts_with(magic)) {
      return format;
    }
  }
  return head.starts_with("BZh") && head.find("1AY&SY") == 4 ? "bzip2" : "";
}

}  // namespace compilescope
