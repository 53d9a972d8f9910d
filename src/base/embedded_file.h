#pragma once

#include <string_view>

namespace compilescope {

// A file that was compiled into the program: see cmake/Embed.cmake.
struct EmbeddedFile {
  std::string_view path;  // Below the embedded folder, with forward slashes.
  std::string_view bytes;
};

}  // namespace compilescope
