#pragma once

#include <cstddef>
#include <string>

#include "input/byte_stream.h"

namespace compilescope {

// A stream whose bytes are made a piece at a time, in whatever sizes suit the maker.
class FilterStream : public ByteStream {
 public:
  std::size_t read(std::span<char> buffer) final {
    while (taken_ == piece_.size() && !has_ended_) {
      piece_.clear();
      taken_ = 0;
      has_ended_ = !make_piece(piece_);
    }
    const std::size_t size = piece_.copy(buffer.data(), buffer.size(), taken_);
    taken_ += size;
    return size;
  }

 private:
  // Appends the next bytes, perhaps none. False if no more will follow them.
  virtual bool make_piece(std::string& piece) = 0;

  std::string piece_;
  std::size_t taken_ = 0;
  bool has_ended_ = false;
};

}  // namespace compilescope
