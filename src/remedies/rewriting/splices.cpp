#include "remedies/rewriting/splices.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/strings.h"
#include "remedies/rewriting/expressions.h"

namespace compilescope::rewrites {
namespace {

using Lines = std::vector<std::string_view>;

std::string_view margin_in(std::string_view line) {
  return line.substr(0, line.size() - trim_start(line).size());
}

int line_at(const syntax::File& file, std::size_t offset) {
  return 1 + static_cast<int>(std::ranges::count(file.source().substr(0, offset), '\n'));
}

std::size_t start_of(const syntax::File& file, int line) {
  return static_cast<std::size_t>(file.line(line).data() - file.source().data());
}

Splices in_order(Splices splices) {
  std::ranges::stable_sort(splices, {}, [](const Splice& splice) {
    return std::tuple(splice.begin, splice.begin != splice.end, ~splice.end);
  });
  return splices;
}

// These lines, joined by LF, with those splices applied that lie in them.
std::string spliced(const syntax::File& file, int first, int last, const Splices& splices) {
  const std::size_t end = end_of_line(file, last);
  std::size_t next = start_of(file, first);
  std::string text;
  for (const Splice& splice : in_order(splices)) {
    if (splice.begin < next || splice.end > end) {
      continue;
    }
    const int line = line_at(file, splice.begin);
    const std::string_view margin =
        margin_in(file.line(splice.margin_line > 0 ? splice.margin_line : line));
    text += file.source().substr(next, splice.begin - next);
    text += replace_all(splice.text, "\n", fmt::format("\n{}", margin));
    next = splice.end;
    // A statement that goes takes its line with it.
    if (splice.text.empty() && trim(file.line(line)).size() == splice.end - splice.begin) {
      text += '\0';
    }
  }
  text = replace_all(text.append(file.source().substr(next, end - next)), "\r\n", "\n");
  std::vector<std::string> kept;
  for (const std::string_view line : split(text, "\n")) {
    if (line.find('\0') == std::string_view::npos) {
      kept.emplace_back(trim(line).empty() ? "" : line);
    }
  }
  return join(kept, "\n");
}

std::string dedented(std::string_view text, std::string_view margin) {
  consume(text, margin);
  return replace_all(text, fmt::format("\n{}", margin), "\n");
}

SourceEdit edit_of(const syntax::File& file, const std::string& path, int first, int last,
                   const Splices& splices) {
  const std::string old_text = spliced(file, first, last, {});
  const std::string new_text = spliced(file, first, last, splices);
  Lines old_lines = split(old_text, "\n");
  Lines new_lines = new_text.empty() ? Lines() : split(new_text, "\n");
  while (!old_lines.empty() && !new_lines.empty() && old_lines.back() == new_lines.back()) {
    old_lines.pop_back();
    new_lines.pop_back();
  }
  // No line can follow a last one that has no line end, so that one is written anew.
  const bool is_open = !old_lines.empty() && first + std::ssize(old_lines) > file.line_count() &&
                       !file.source().ends_with('\n');
  const auto [old_start, new_start] = std::mismatch(
      old_lines.begin(), old_lines.end() - (is_open ? 1 : 0), new_lines.begin(), new_lines.end());
  SourceEdit edit{path, first + static_cast<int>(old_start - old_lines.begin()),
                  static_cast<int>(old_lines.end() - old_start)};
  for (auto line = new_start; line != new_lines.end(); ++line) {
    edit.text += in_line_ends_of(file, fmt::format("{}\n", *line));
  }
  return edit;
}

std::string parenthesized_if(const std::string& expression,
                             FunctionRef<bool(const Node&)> needs_them) {
  const syntax::File parsed(fmt::format("({})", expression));
  const Node inner = parsed.root().first_child().first_child().first_child();
  const bool spans_lines = contains(expression, "\n") && !inner.is("parenthesized_expression");
  return spans_lines || needs_them(inner) ? std::string(parsed.source()) : expression;
}

}  // namespace

bool stands_alone(const Node& statement, const syntax::File& file) {
  const Nodes later = statements_after(statement);
  return trim_start(file.line(statement.first_line())).data() == statement.text().data() &&
         (later.empty() || later.front().first_line() > statement.last_line());
}

std::size_t end_of_line(const syntax::File& file, int line) {
  return start_of(file, line) + file.line(line).size();
}

Splice replacing(const Node& code, std::string text) {
  return {code.begin(), code.end(), std::move(text)};
}

Splice putting_before(const Node& statement, const std::string& lines) {
  return {statement.begin(), statement.begin(), lines + "\n"};
}

Splice putting_after(const Node& statement, const syntax::File& file, const std::string& lines) {
  const std::size_t end = end_of_line(file, statement.last_line());  // Past any comment.
  return {end, end, "\n" + lines, statement.first_line()};
}

bool can_splice(const syntax::File& file, const Splices& splices) {
  const auto is_awkward = [&](const Splice& splice) {
    const int first = line_at(file, splice.begin);
    bool is_bad = false;
    file.root().walk([&](const Node& node) {
      const bool is_inside = splice.begin <= node.begin() && node.end() <= splice.end;
      const bool starts_here =
          node.begin() == splice.begin && node.parent().is_any({"block", "module"});
      is_bad = is_bad || (is_inside && node.is("string") && node.last_line() > node.first_line()) ||
               (starts_here && contains(splice.text, "\n") && !stands_alone(node, file));
      return node.last_line() >= first && node.begin() <= splice.end;
    });
    return is_bad;
  };
  return !splices.empty() && !file.has_errors() && std::ranges::none_of(splices, is_awkward);
}

std::vector<SourceEdit> edits_for(const syntax::File& file, const std::string& path,
                                  const Splices& splices) {
  std::vector<std::pair<int, int>> spans;
  for (const Splice& splice : in_order(splices)) {
    const int first = line_at(file, splice.begin);
    if (spans.empty() || spans.back().second < first) {
      spans.emplace_back(first, first);
    }
    spans.back().second = std::max(spans.back().second, line_at(file, splice.end));
  }
  std::vector<SourceEdit> edits;
  edits.reserve(spans.size());
  for (const auto& [first, last] : spans) {
    edits.push_back(edit_of(file, path, first, last, splices));
  }
  return edits;
}

Passage passage_of(const syntax::File& file, const Splices& splices) {
  Passage passage{line_at(file, std::ranges::min(splices, {}, &Splice::begin).begin),
                  line_at(file, std::ranges::max(splices, {}, &Splice::end).end)};
  // It is pasted at the indentation of its first line, so that must be its least.
  const auto is_shallower = [&](int line) {
    const std::string_view code = trim(file.line(line));
    return !code.empty() && !code.starts_with('#') &&
           indent_of(file.line(line)) < indent_of(file.line(passage.first_line));
  };
  for (int line = passage.first_line; line <= passage.last_line; ++line) {
    while (passage.first_line > 1 &&
           (is_shallower(line) || file.line(passage.first_line).empty())) {
      --passage.first_line;
    }
  }
  const std::string_view margin = margin_in(file.line(passage.first_line));
  passage.before = dedented(spliced(file, passage.first_line, passage.last_line, {}), margin);
  passage.after = dedented(spliced(file, passage.first_line, passage.last_line, splices), margin);
  return passage;
}

std::string in_line_ends_of(const syntax::File& file, std::string_view text) {
  return replace_all(text, "\n", contains(file.source(), "\r\n") ? "\r\n" : "\n");
}

std::string text_of(const Node& code, Splices inner) {
  std::string text;
  std::size_t next = code.begin();
  const auto copy_up_to = [&](std::size_t end) {
    text += code.text().substr(next - code.begin(), end - next);
  };
  for (const Splice& splice : in_order(std::move(inner))) {
    if (splice.begin >= next) {
      copy_up_to(splice.begin);
      text += splice.text;
      next = splice.end;
    }
  }
  copy_up_to(code.end());
  const Node root = code.enclosing({"module"});
  const std::string_view above = root.text().substr(0, statement_of(code).begin() - root.begin());
  return replace_all(replace_all(text, "\r\n", "\n"),
                     fmt::format("\n{}", margin_in(after_last(above, "\n"))), "\n");
}

std::string operand(const std::string& expression) {
  return parenthesized_if(expression, [](const Node& node) {
    return !node.is_any({"identifier", "attribute", "call", "subscript", "integer", "float",
                         "parenthesized_expression"});
  });
}

std::string conjunct(const std::string& expression) {
  return parenthesized_if(expression, [](const Node& node) {
    return operator_of(node) == "or" ||
           node.is_any({"conditional_expression", "named_expression", "lambda"});
  });
}

std::string indented(std::string_view lines) {
  return "    " + replace_all(lines, "\n", "\n    ");
}

}  // namespace compilescope::rewrites
