#include "rules/source_files.h"

#include <algorithm>
#include <array>

#include "base/containers.h"
#include "base/error.h"
#include "base/python_text.h"
#include "base/strings.h"
#include "input/file.h"

namespace compilescope {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t kLargestSourceBytes = 16U << 20U;
constexpr int kExcerptNeighbours = 2;

struct BlockHead {
  std::string_view keyword;
  std::string_view name;  // Of a function or a class.
};

std::optional<BlockHead> parse_block_head(std::string_view line) {
  constexpr std::array<std::string_view, 11> kKeywords = {
      "def", "class", "for", "while", "try", "with", "except", "finally", "if", "elif", "else"};
  line = trim(line);
  consume(line, "async ");
  const std::string_view keyword = leading_name(line);
  if (!has(kKeywords, keyword)) {
    return std::nullopt;
  }
  return BlockHead{keyword, leading_name(trim(line.substr(keyword.size())))};
}

// The blocks around a line, innermost first.
std::vector<BlockHead> blocks_around(const std::vector<std::string>& lines, std::size_t index) {
  std::vector<BlockHead> heads;
  for (std::size_t indent = indent_of(lines[index]); index-- > 0 && indent > 0;) {
    if (indent_of(lines[index]) < indent) {
      if (const std::optional<BlockHead> head = parse_block_head(lines[index])) {
        heads.push_back(*head);
        indent = indent_of(lines[index]);
      }
    }
  }
  return heads;
}

// A function's first line is that of its first decorator.
std::size_t past_decorators(const std::vector<std::string>& lines, std::size_t index) {
  if (!trim(lines[index]).starts_with('@')) {
    return index;
  }
  const auto found =
      std::find_if(lines.begin() + static_cast<std::ptrdiff_t>(index), lines.end(),
                   [&](const std::string& line) {
                     return indent_of(line) == indent_of(lines[index]) && parse_block_head(line);
                   });
  return found == lines.end() ? index : static_cast<std::size_t>(found - lines.begin());
}

// The function that a line heads or lies in, and the blocks around that.
std::vector<BlockHead> scopes_of(const std::vector<std::string>& lines, std::size_t index,
                                 std::string_view function) {
  index = past_decorators(lines, index);
  std::vector<BlockHead> scopes = blocks_around(lines, index);
  if (const auto own = parse_block_head(lines[index]);
      own && own->keyword == "def" && own->name == function) {
    scopes.insert(scopes.begin(), *own);
  }
  std::erase_if(scopes, [](const BlockHead& head) {
    return head.keyword != "def" && head.keyword != "class";
  });
  return scopes;
}

// A log can name any file, and only Python source belongs in a report.
bool is_python_file(const fs::path& path) {
  std::error_code error;
  return path.extension() == ".py" && fs::is_regular_file(path, error) &&
         fs::file_size(path, error) <= kLargestSourceBytes;
}

std::vector<std::string> read_lines(const fs::path& path) {
  std::vector<std::string> lines;
  try {
    const std::string content = read_file(path);
    for (std::string_view rest = content; !rest.empty();) {
      lines.emplace_back(trim_end(consume_line(rest)));
    }
  } catch (const Error&) {
    lines.clear();  // The report then quotes the log instead.
  }
  return lines;
}

}  // namespace

SourceFiles::SourceFiles(std::vector<fs::path> roots, fs::path job_directory)
    : roots_(std::move(roots)), job_directory_(std::move(job_directory)) {}

std::optional<fs::path> SourceFiles::locate(std::string_view logged_path) const {
  const std::string path = replace_all(logged_path, "\\", "/");
  // A library's file is not the user's own of the same name.
  if (is_installed_file(path) && is_python_file(path)) {
    return fs::path(path);
  }
  for (std::string_view tail = path; !tail.empty(); tail = after(tail, "/")) {
    for (const fs::path& root : roots_) {
      if (!tail.starts_with('/') && is_python_file(root / tail)) {
        return root / tail;
      }
    }
  }
  return is_python_file(job_directory_ / path) ? std::optional(job_directory_ / path)
                                               : std::nullopt;
}

const SourceFiles::Lines* SourceFiles::lines_for(const Location& location) const {
  auto [entry, is_new] = files_.try_emplace(location.file);
  Lines& lines = entry->second;
  if (const std::optional<fs::path> path = is_new ? locate(location.file) : std::nullopt) {
    lines = read_lines(*path);
  }
  if (location.line < 1 || static_cast<std::size_t>(location.line) > lines.size()) {
    return nullptr;
  }
  const auto index = static_cast<std::size_t>(location.line - 1);
  if (!location.code.empty()) {
    return trim(lines[index]) == location.code.view() ? &lines : nullptr;
  }
  const std::string_view name = after_last(written_name(location.function), ".");
  const std::vector<BlockHead> scopes = scopes_of(lines, index, name);
  return !is_identifier(name) || (!scopes.empty() && scopes.front().name == name) ? &lines
                                                                                  : nullptr;
}

std::string SourceFiles::code_at(const Location& location) const {
  const Lines* lines = location.code.empty() ? lines_for(location) : nullptr;
  return lines == nullptr ? location.code.str()
                          : std::string(trim((*lines)[past_decorators(*lines, location.line - 1)]));
}

int SourceFiles::skip_decorators(const Location& location) const {
  const Lines* lines = lines_for(location);
  return lines == nullptr ? location.line
                          : static_cast<int>(past_decorators(*lines, location.line - 1)) + 1;
}

std::vector<SourceLine> SourceFiles::excerpt(const Location& location) const {
  std::vector<SourceLine> excerpt;
  if (const Lines* lines = lines_for(location)) {
    const int last = std::min(location.line + kExcerptNeighbours, static_cast<int>(lines->size()));
    for (int number = std::max(1, location.line - kExcerptNeighbours); number <= last; ++number) {
      excerpt.push_back({number, (*lines)[number - 1]});
    }
  } else if (!location.code.empty()) {
    excerpt.push_back({location.line, location.code.str()});
  }
  return excerpt;
}

std::optional<std::string> SourceFiles::qualified_name(const Location& location) const {
  const Lines* lines = lines_for(location);
  const std::string_view name = written_name(location.function);
  const std::vector<BlockHead> scopes =
      lines == nullptr ? std::vector<BlockHead>() : scopes_of(*lines, location.line - 1, name);
  if (scopes.empty() || (!name.empty() && scopes.front().name != name)) {
    return std::nullopt;
  }
  const bool is_method = scopes.size() > 1 && scopes[1].keyword == "class";
  return is_method ? fmt::format("{}.{}", scopes[1].name, scopes[0].name)
                   : std::string(scopes[0].name);
}

Obstacle SourceFiles::obstacle_around(const Location& location) const {
  const Lines* lines = lines_for(location);
  if (lines == nullptr) {
    return Obstacle::kUnknown;
  }
  Obstacle obstacle = Obstacle::kNone;
  for (const BlockHead& head : blocks_around(*lines, location.line - 1)) {
    if (head.keyword == "def") {
      break;
    }
    if (head.keyword == "for" || head.keyword == "while") {
      return Obstacle::kLoop;
    }
    if (head.keyword == "try" || head.keyword == "with" || head.keyword == "except" ||
        head.keyword == "finally") {
      obstacle = Obstacle::kTryOrWith;
    }
  }
  return obstacle;
}

}  // namespace compilescope
