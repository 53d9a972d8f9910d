#include "base/utf8.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace compilescope {
namespace {

constexpr bool is_scalar_value(char32_t c) {
  return c < 0xD800 || (c > 0xDFFF && c <= 0x10FFFF);
}
constexpr bool is_continuation(char c) {
  return (static_cast<unsigned char>(c) & 0xC0U) == 0x80;
}

std::size_t sequence_length(unsigned char lead) {
  if (lead >= 0xF0) {
    return lead < 0xF8 ? 4 : 0;
  }
  if (lead >= 0xE0) {
    return 3;
  }
  return lead >= 0xC0 ? 2 : 0;
}

}  // namespace

char32_t consume_code_point(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text.front());
  text.remove_prefix(1);
  if (lead < 0x80) {
    return lead;
  }
  const std::size_t length = sequence_length(lead);
  if (length == 0 || text.size() < length - 1) {
    return kReplacementCharacter;
  }
  char32_t code_point = lead & (0x7FU >> length);
  for (const char c : text.substr(0, length - 1)) {
    if (!is_continuation(c)) {
      return kReplacementCharacter;
    }
    code_point = (code_point << 6U) | (static_cast<unsigned char>(c) & 0x3FU);
  }
  constexpr std::array<char32_t, 5> kSmallestOfLength = {0, 0, 0x80, 0x800, 0x10000};
  if (code_point < kSmallestOfLength[length] || !is_scalar_value(code_point)) {
    return kReplacementCharacter;
  }
  text.remove_prefix(length - 1);
  return code_point;
}

void append_code_point(std::string& out, char32_t code_point) {
  const char32_t c = is_scalar_value(code_point) ? code_point : kReplacementCharacter;
  if (c < 0x80) {
    out += static_cast<char>(c);
    return;
  }
  const unsigned tail = 1U + (c >= 0x800 ? 1U : 0U) + (c >= 0x10000 ? 1U : 0U);
  out += static_cast<char>(((0xFF80U >> tail) & 0xFFU) | (c >> (6 * tail)));
  for (unsigned i = tail; i-- > 0;) {
    out += static_cast<char>(0x80U | ((c >> (6 * i)) & 0x3FU));
  }
}

std::string valid_utf8(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  while (!text.empty()) {
    append_code_point(out, consume_code_point(text));
  }
  return out;
}

std::size_t count_code_points(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, is_continuation));
}

std::string shorten(std::string_view text, std::size_t limit) {
  if (text.size() <= limit || count_code_points(text) <= limit) {
    return std::string(text);
  }
  std::string out;
  for (std::size_t i = 1; i < limit; ++i) {
    append_code_point(out, consume_code_point(text));
  }
  return out + "…";
}

std::string printable(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  while (!text.empty()) {
    const char32_t c = consume_code_point(text);
    if (c == '\t') {
      out += ' ';
    } else if (c < 0x20 || (c >= 0x7F && c < 0xA0)) {
      out += fmt::format("\\x{:02x}", static_cast<unsigned>(c));
    } else if ((c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069)) {
      out += fmt::format("\\u{:04x}", static_cast<unsigned>(c));
    } else {
      append_code_point(out, c);
    }
  }
  return out;
}

}  // namespace compilescope
