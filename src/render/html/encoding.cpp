#include "render/html/encoding.h"

#include <zlib.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <new>

#include "base/strings.h"
#include "base/utf8.h"

namespace compilescope::html {

std::string deflated(std::string_view bytes, int level) {
  uLongf size = compressBound(bytes.size());
  std::string out(size, '\0');
  // With room for the worst case, only memory can run out.
  if (compress2(reinterpret_cast<Bytef*>(out.data()), &size,
                reinterpret_cast<const Bytef*>(bytes.data()), bytes.size(), level) != Z_OK) {
    throw std::bad_alloc();
  }
  out.resize(size);
  return out;
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string out((bytes.size() + 2) / 3 * 4, '=');
  for (std::size_t from = 0, to = 0; from < bytes.size(); from += 3, to += 4) {
    const std::size_t count = std::min<std::size_t>(3, bytes.size() - from);
    std::uint32_t group = 0;
    for (std::size_t at = 0; at < 3; ++at) {
      group = (group << 8U) | (at < count ? static_cast<unsigned char>(bytes[from + at]) : 0U);
    }
    for (std::size_t at = 0; at <= count; ++at) {
      out[to + at] = kDigits[(group >> (18 - 6 * at)) & 63U];
    }
  }
  return out;
}

std::string escaped(std::string_view text) {
  return replace_all(replace_all(valid_utf8(text), "&", "&amp;"), "<", "&lt;");
}

}  // namespace compilescope::html
