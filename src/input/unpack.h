#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "input/byte_stream.h"
#include "input/walk.h"

namespace compilescope {

struct PackedFile {
  std::string name;
  std::optional<std::filesystem::path> path;  // Of a regular file, which can be opened again.
  std::uint64_t size = 0;                     // 0 where it is unknown.
  bool is_named = false;
};

// Takes off every layer of compression, archives and text encoding, and visits what is inside.
void unpack(ByteStream& stream, const PackedFile& file, const SourceVisitor& visitor);

}  // namespace compilescope
