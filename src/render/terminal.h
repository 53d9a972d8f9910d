#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace compilescope {

struct TerminalStyle {
  bool colour = false;
  std::size_t width = 100;
};

// Colour only on a terminal, and never under NO_COLOR.
TerminalStyle detect_terminal_style(bool is_terminal);

enum class Tone : std::uint8_t { kPlain, kStrong, kFaint, kBad, kWarning, kGood, kCode };

struct Span {
  std::string text;
  Tone tone = Tone::kPlain;
};

struct Column {
  std::string heading;
  bool is_numeric = false;
};

// Text for a terminal. Everything added is made printable, so logs cannot smuggle escapes in.
class TerminalPage {
 public:
  explicit TerminalPage(TerminalStyle style) : style_(style) {}

  // One line, never wrapped.
  void line(const std::vector<Span>& spans, std::size_t indent = 0);
  // Wrapped to the width, with continuation lines under the text rather than under `label`.
  void paragraph(std::string_view text, std::size_t indent = 0, Tone tone = Tone::kPlain,
                 const Span& label = {});
  // Lines kept as they are, so that they can be copied.
  void code(std::string_view text, std::size_t indent);
  void heading(std::string_view text);
  // Without a heading row if every heading is empty.
  void table(const std::vector<Column>& columns, const std::vector<std::vector<std::string>>& rows,
             std::size_t indent = 2);
  // Never two in a row, nor one at the top.
  void blank_line();

  std::size_t width() const { return style_.width; }
  const std::string& text() const { return text_; }

 private:
  TerminalStyle style_;
  std::string text_;
};

}  // namespace compilescope
