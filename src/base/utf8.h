#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace compilescope {

inline constexpr char32_t kReplacementCharacter = 0xFFFD;

// Takes one character off `text`, which must not be empty. A stray byte gives U+FFFD.
char32_t consume_code_point(std::string_view& text);
// Surrogates and values past Unicode's end are written as U+FFFD.
void append_code_point(std::string& out, char32_t code_point);

std::string valid_utf8(std::string_view text);
std::size_t count_code_points(std::string_view text);
// At most `limit` characters, the last an ellipsis where some were cut.
std::string shorten(std::string_view text, std::size_t limit);
// Spells out what a terminal would obey or hide (escapes, line ends, direction overrides).
std::string printable(std::string_view text);

}  // namespace compilescope
