#pragma once

#include <string>
#include <string_view>

namespace compilescope::html {

// In zlib's format, which every browser inflates by itself. `level` is zlib's, from 1 to 9.
std::string deflated(std::string_view bytes, int level);
std::string base64(std::string_view bytes);
// For the content of an element.
std::string escaped(std::string_view text);

}  // namespace compilescope::html
