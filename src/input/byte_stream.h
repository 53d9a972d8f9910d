#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace compilescope {

// Bytes that can be read once, in order.
class ByteStream {
 public:
  ByteStream() = default;
  ByteStream(const ByteStream&) = delete;
  ByteStream& operator=(const ByteStream&) = delete;
  virtual ~ByteStream() = default;

  // Fills some of `buffer` and says how much; 0 only at the end. Throws Error.
  virtual std::size_t read(std::span<char> buffer) = 0;
};

// Borrows `bytes`.
class MemoryStream final : public ByteStream {
 public:
  explicit MemoryStream(std::string_view bytes) : rest_(bytes) {}

  std::size_t read(std::span<char> buffer) override {
    const std::size_t size = rest_.copy(buffer.data(), buffer.size());
    rest_.remove_prefix(size);
    return size;
  }

 private:
  std::string_view rest_;
};

}  // namespace compilescope
