#pragma once

// Searches 64 bytes at once, in what every machine of the target's kind offers: SSE2 or NEON.

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace compilescope {

class Chunk {
 public:
  static constexpr std::size_t kBytes = 64;

  explicit Chunk(const char* bytes) { std::memcpy(&quarters_, bytes, kBytes); }

  // Bit N is set where byte N is one of `wanted`.
  template <typename... Char>
  std::uint64_t find(Char... wanted) const {
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < quarters_.size(); ++i) {
      bits |= top_bits(std::bit_cast<Bytes>(((quarters_[i].bytes == wanted) | ...))) << (16 * i);
    }
    return bits;
  }

 private:
  using Bytes [[gnu::vector_size(16)]] = char;
  struct Quarter {
    Bytes bytes;
  };

  static std::uint64_t top_bits(Bytes bytes) {
#ifdef __SSE2__
    return static_cast<std::uint16_t>(__builtin_ia32_pmovmskb128(bytes));
#else
    static_assert(std::endian::native == std::endian::little);
    const auto gather = [](std::uint64_t word) {
      return ((word & 0x8080808080808080U) * 0x0002040810204081U) >> 56U;
    };
    const auto words = std::bit_cast<std::array<std::uint64_t, 2> >(bytes);
    return gather(words[0]) | (gather(words[1]) << 8U);
#endif
  }

  std::array<Quarter, 4> quarters_{};
};

}  // namespace compilescope
