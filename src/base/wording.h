#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace compilescope {

// "1 compile", "4 compiles". Give `plural` where adding an s is wrong.
std::string counted(std::int64_t count, std::string_view singular, std::string_view plural = {});
// "41 µs", "9.2 ms", "20.5 s", "3 min 12 s"; "unknown" without a value.
std::string format_duration(std::optional<double> seconds);
std::string format_bytes(std::uint64_t bytes);
// "0-6, 9", from sorted, distinct numbers.
std::string format_ranges(const std::vector<int>& numbers);
// "a, b and c"; past `limit` items, "a, b and 3 more".
std::string list_in_words(const std::vector<std::string>& items, std::size_t limit = 4);
// Adds a paragraph to a text that has one on each line; an empty one is dropped.
void add_paragraph(std::string& text, std::string_view paragraph);

// The first line of an error's text, and the second too where the first only leads up to it.
std::string headline(std::string_view error);

}  // namespace compilescope
