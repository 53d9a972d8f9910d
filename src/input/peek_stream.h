#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "input/byte_stream.h"

namespace compilescope {

// Shows the first bytes of a stream without using them up.
class PeekStream final : public ByteStream {
 public:
  explicit PeekStream(ByteStream& stream);

  // Stays valid while the stream is read.
  std::string_view head() const { return head_; }
  std::size_t read(std::span<char> buffer) override;

 private:
  ByteStream& stream_;
  std::string head_;
  std::size_t replayed_ = 0;
  bool has_ended_ = false;
};

// Fills `buffer`, unless the stream ends first.
std::size_t read_fully(ByteStream& stream, std::span<char> buffer);

}  // namespace compilescope
