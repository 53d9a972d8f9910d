#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "render/terminal.h"

namespace compilescope {

// A comment on GitHub holds 65,536 characters, and a job summary 1 MiB.
inline constexpr std::size_t kMostMarkdownBytes = 60'000;

// Text that GitHub's Markdown shows as it is, on one line, also inside a table.
std::string escape_markdown(std::string_view text);

// TerminalPage's twin for GitHub's Markdown. Everything added is escaped, so logs cannot break a
// table or inject HTML. The page ends, and says so, at the first block that would not fit.
class MarkdownPage {
 public:
  explicit MarkdownPage(std::size_t most_bytes = kMostMarkdownBytes) : most_bytes_(most_bytes) {}

  void heading(std::string_view text, std::size_t level = 3);
  // Each line becomes a paragraph. `label` is set in bold before the first.
  void paragraph(std::string_view text, std::size_t indent = 0, Tone tone = Tone::kPlain,
                 const Span& label = {});
  void code(std::string_view text);
  // Long tables are cut, with a count of what was left out.
  void table(const std::vector<Column>& columns, const std::vector<std::vector<std::string>>& rows);
  void blank_line() {}  // Blocks are always set apart.

  const std::string& text() const { return text_; }

 private:
  void block(std::string_view markdown);

  std::size_t most_bytes_;
  std::string text_;
  bool is_full_ = false;
};

}  // namespace compilescope
