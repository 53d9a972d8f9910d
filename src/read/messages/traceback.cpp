#include "read/messages/traceback.h"

#include <optional>
#include <utility>

#include "base/strings.h"

namespace compilescope {
namespace {

std::optional<Location> parse_frame(std::string_view line, TextPool& pool) {
  if (!consume(line, "File \"")) {
    return std::nullopt;
  }
  std::string_view rest = after(line, "\", line ");
  const std::optional<int> number = consume_int(rest);
  if (!number) {
    return std::nullopt;
  }
  return Location{pool.intern(before(line, "\", line ")), *number,
                  pool.intern(after(rest, ", in "))};
}

}  // namespace

Stack parse_traceback(std::string_view text, TextPool& pool) {
  Stack stack;
  std::size_t frame_indent = 0;
  bool follows_frame = false;
  while (!text.empty()) {
    const std::string_view line = consume_line(text);
    const std::string_view content = trim(line);
    if (content.empty()) {
      continue;
    }
    if (std::optional<Location> frame = parse_frame(content, pool)) {
      stack.push_back(std::move(*frame));
      frame_indent = indent_of(line);
      follows_frame = true;
    } else if (!stack.empty()) {
      if (indent_of(line) <= frame_indent && !content.starts_with("[Previous line repeated")) {
        break;
      }
      if (std::exchange(follows_frame, false)) {
        stack.back().code = pool.intern(content);
      }
    }
  }
  stack.shrink_to_fit();
  return stack;
}

Location parse_file_and_line(std::string_view text, TextPool& pool) {
  text = trim(text);
  const std::size_t colon = text.rfind(':');
  const std::optional<int> line =
      colon == std::string_view::npos ? std::nullopt : parse_int(text.substr(colon + 1));
  return {pool.intern(line ? text.substr(0, colon) : text), line.value_or(0)};
}

}  // namespace compilescope
