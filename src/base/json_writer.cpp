#include "base/json_writer.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/utf8.h"

namespace compilescope {

JsonWriter& JsonWriter::key(std::string_view name) {
  begin_item();
  quoted(name);
  out_ += indented_depth_ > 0 ? ": " : ":";
  follows_key_ = true;
  return *this;
}

void JsonWriter::object(FunctionRef<void()> write_fields) {
  container('{', '}', write_fields);
}

void JsonWriter::array(FunctionRef<void()> write_items) {
  container('[', ']', write_items);
}

void JsonWriter::value(std::string_view text) {
  begin_item();
  quoted(text);
}

void JsonWriter::value(double number) {
  if (!std::isfinite(number)) {
    null();
    return;
  }
  std::array<char, 32> digits{};
  raw({digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), number)});
}

void JsonWriter::raw(std::string_view json) {
  begin_item();
  out_ += json;
}

void JsonWriter::text_field(std::string_view name, std::string_view text) {
  key(name);
  text.empty() ? null() : value(text);
}

void JsonWriter::seconds_field(std::string_view name, std::optional<double> seconds) {
  key(name);
  seconds ? value(std::round(*seconds * 1e6) / 1e6) : null();
}

std::string JsonWriter::take() {
  return std::exchange(out_, {});
}

void JsonWriter::integer(std::int64_t number) {
  const fmt::format_int digits(number);
  raw({digits.data(), digits.size()});
}

void JsonWriter::container(char open, char close, FunctionRef<void()> write_content) {
  begin_item();
  out_ += open;
  ++depth_;
  is_first_item_ = true;
  write_content();
  --depth_;
  if (!is_first_item_ && depth_ < indented_depth_) {
    new_line();
  }
  is_first_item_ = false;
  out_ += close;
}

void JsonWriter::begin_item() {
  if (std::exchange(follows_key_, false) || depth_ == 0) {
    return;
  }
  const bool is_first = std::exchange(is_first_item_, false);
  if (!is_first) {
    out_ += ',';
  }
  if (depth_ <= indented_depth_) {
    new_line();
  } else if (!is_first && indented_depth_ > 0) {
    out_ += ' ';
  }
}

void JsonWriter::new_line() {
  out_ += '\n';
  out_.append(2 * static_cast<std::size_t>(depth_), ' ');
}

void JsonWriter::quoted(std::string_view text) {
  const auto is_plain = [](char c) { return c >= 0x20 && c < 0x7F && c != '"' && c != '\\'; };
  out_ += '"';
  while (true) {
    const auto plain =
        static_cast<std::size_t>(std::ranges::find_if_not(text, is_plain) - text.begin());
    out_ += text.substr(0, plain);
    text.remove_prefix(plain);
    if (text.empty()) {
      break;
    }
    const char32_t c = consume_code_point(text);
    if (c == '"' || c == '\\' || c == '\n') {
      out_ += '\\';
      out_ += c == '\n' ? 'n' : static_cast<char>(c);
    } else if (c < 0xA0) {
      out_ += fmt::format("\\u{:04x}", static_cast<unsigned>(c));
    } else {
      append_code_point(out_, c);
    }
  }
  out_ += '"';
}

}  // namespace compilescope
