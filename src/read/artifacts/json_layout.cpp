#include "read/artifacts/json_layout.h"

#include <algorithm>
#include <cstddef>
#include <optional>

#include "base/json_writer.h"
#include "base/strings.h"

namespace compilescope {
namespace {

// Takes the string literal that `json` starts with; all of `json` if it never ends.
std::string_view consume_string(std::string_view& json) {
  std::size_t end = 0;
  std::size_t backslashes = 1;
  while (backslashes % 2 == 1 && (end = json.find('"', end + 1)) != std::string_view::npos) {
    backslashes = end - 1 - json.find_last_not_of('\\', end - 1);
  }
  const std::string_view literal = json.substr(0, std::min(end, json.size() - 1) + 1);
  json.remove_prefix(literal.size());
  return literal;
}

void spell_file(std::string& out, std::string_view& json, const FileTable& files) {
  std::string_view rest = json;
  const std::optional<int> number = consume(rest, ": ") ? consume_int(rest) : std::nullopt;
  if (const auto file = number ? files.find(*number) : files.end(); file != files.end()) {
    JsonWriter path;
    path.value(file->second);
    out.append(": ").append(path.take());
    json = rest;
  }
}

// Empty containers and lists of numbers, such as shapes, read best on one line.
bool is_flat(std::string_view inside) {
  const std::string_view rest = trim_start(inside);
  return rest.empty() || rest[0] == '}' || rest[0] == ']' || rest[0] == '-' || is_digit(rest[0]);
}

}  // namespace

void lay_out_json(std::string& out, std::string_view json, int depth, const FileTable& files) {
  int open = 0;    // Containers around this place,
  int broken = 0;  // of which this many, the outermost, have a line for each item.
  const auto new_line = [&] { out.append(1, '\n').append(std::size_t{2} * broken, ' '); };
  while (!json.empty()) {
    if (json.front() == '"') {
      const std::string_view literal = consume_string(json);
      out.append(literal);
      if (literal == "\"filename\"") {
        spell_file(out, json, files);
      }
      continue;
    }
    const char c = json.front();
    json.remove_prefix(1);
    if ((c == '}' || c == ']') && open > 0) {
      --open;
      if (broken > open) {
        broken = open;
        new_line();
      }
    }
    if (!is_space(c)) {
      out.push_back(c);
    }
    if (c == '{' || c == '[') {
      if (open == broken && broken < depth && !is_flat(json)) {
        ++broken;
        new_line();
      }
      ++open;
    } else if (c == ',' && open == broken) {
      new_line();
    } else if (c == ',' || c == ':') {
      out.push_back(' ');
    }
  }
}

}  // namespace compilescope
