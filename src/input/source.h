#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "input/byte_stream.h"

namespace compilescope {

// One file's worth of UTF-8 bytes, wherever they came from. It lives only as long as the call
// that it is passed to.
struct Source {
  std::string name;       // For messages; its folder also tells which files belong together.
  std::string_view head;  // The first bytes, to recognise the format by.
  ByteStream& stream;     // From the first byte, `head` included.
  // Set where the bytes lie unchanged in a file, which a reader may then read later, or in parts.
  std::optional<std::filesystem::path> plain_file;
  // The user named this very file, rather than a folder or an archive that holds it.
  bool is_named = false;
};

}  // namespace compilescope
