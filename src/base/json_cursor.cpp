#include "base/json_cursor.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <charconv>
#include <deque>
#include <utility>

#include "base/strings.h"
#include "base/utf8.h"

namespace compilescope {

namespace ondemand = simdjson::ondemand;

static_assert(kJsonPadding >= simdjson::SIMDJSON_PADDING);

struct JsonParser::Buffers {
  ondemand::parser parser;
  std::string copy;
  std::deque<std::string> decoded_by_hand;
  const char* end = nullptr;
};

struct JsonCursor::State {
  ondemand::value value;
  JsonParser::Buffers& buffers;
  int depth = 0;
};

namespace {

// Unwinds the callbacks to the parse that began them.
struct MalformedJson {};

template <typename Value>
Value checked(simdjson::simdjson_result<Value>&& result) {
  Value value;
  if (std::move(result).get(value) != simdjson::SUCCESS) {
    throw MalformedJson();
  }
  return value;
}

std::string_view token_of(JsonCursor::State& state) {
  return trim_end(state.value.raw_json_token());
}

// The text up to the first quote that no backslash escapes.
std::string_view up_to_closing_quote(const char* start, const char* end) {
  const char* at = start;
  while (at < end && *at != '"') {
    at += *at == '\\' ? 2 : 1;
  }
  return {start, std::min(at, end)};
}

std::optional<char32_t> consume_utf16_escape(std::string_view& text) {
  unsigned unit = 0;
  if (text.size() < 6 || !text.starts_with("\\u") ||
      std::from_chars(&text[2], &text[5] + 1, unit, 16).ptr != &text[5] + 1) {
    return std::nullopt;
  }
  text.remove_prefix(6);
  return unit;
}

// simdjson refuses a whole document for one stray byte, or one raw control character in a string.
std::string repaired(std::string_view text) {
  std::string out;
  bool in_string = false;
  bool escaped = false;
  for (const char c : valid_utf8(text)) {
    if (in_string && static_cast<unsigned char>(c) < 0x20) {
      out += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      out += c;
    }
    in_string = in_string != (c == '"' && !escaped);
    escaped = c == '\\' && !escaped;
  }
  return out;
}

std::string_view padded(std::string& text) {
  const std::size_t size = text.size();
  text.append(kJsonPadding, ' ');
  return std::string_view(text).substr(0, size);
}

bool is_bracketed(std::string_view text) {
  return text.size() >= 2 && ((text.front() == '{' && text.back() == '}') ||
                              (text.front() == '[' && text.back() == ']'));
}

}  // namespace

JsonType JsonCursor::type() const {
  const std::string_view token = state_->value.raw_json_token();
  switch (token.empty() ? 'n' : token.front()) {
    case '{': return JsonType::kObject;
    case '[': return JsonType::kArray;
    case '"': return JsonType::kString;
    case 't':
    case 'f': return JsonType::kBoolean;
    case 'n': return JsonType::kNull;
    default: return JsonType::kNumber;
  }
}

std::optional<bool> JsonCursor::boolean() const {
  const std::string_view token = token_of(*state_);
  return token == "true" || token == "false" ? std::optional(token == "true") : std::nullopt;
}

std::optional<int> JsonCursor::small_integer() const {
  return parse_int(token_of(*state_));
}

std::optional<std::int64_t> JsonCursor::integer() const {
  return parse_int64(token_of(*state_));
}

std::optional<double> JsonCursor::number() const {
  if (type() != JsonType::kNumber) {
    return std::nullopt;
  }
  const std::string_view token = token_of(*state_);
  double value = 0;
  const bool is_standard = !token.empty() && is_digit(token.back());
  if (is_standard && state_->value.get_double().get(value) == simdjson::SUCCESS) {
    return value;
  }
  return parse_double(token);
}

std::optional<std::string_view> JsonCursor::string() const {
  const std::string_view token = token_of(*state_);
  if (token.size() < 2 || token.front() != '"') {
    return std::nullopt;
  }
  const std::string_view inside = token.substr(1, token.size() - 2);
  if (inside.find('\\') == std::string_view::npos) {
    return inside;
  }
  std::string_view text;
  if (state_->value.get_string().get(text) == simdjson::SUCCESS) {
    return text;
  }
  return state_->buffers.decoded_by_hand.emplace_back(unescape_json(inside));
}

std::string_view JsonCursor::raw() const {
  switch (type()) {
    case JsonType::kObject:
      return trim_end(checked(checked(state_->value.get_object()).raw_json()));
    case JsonType::kArray: return trim_end(checked(checked(state_->value.get_array()).raw_json()));
    default: return token_of(*state_);
  }
}

void JsonCursor::for_each_field(FunctionRef<void(std::string_view, JsonCursor)> visit) const {
  if (type() != JsonType::kObject) {
    return;
  }
  if (state_->depth >= kMaxJsonDepth) {
    throw MalformedJson();
  }
  for (auto result : checked(state_->value.get_object())) {
    ondemand::field field = checked(std::move(result));
    const std::string_view key = up_to_closing_quote(field.key().raw(), state_->buffers.end);
    State child{field.value(), state_->buffers, state_->depth + 1};
    visit(key, JsonCursor(child));
  }
}

void JsonCursor::for_each_item(FunctionRef<void(JsonCursor)> visit) const {
  if (type() != JsonType::kArray) {
    return;
  }
  if (state_->depth >= kMaxJsonDepth) {
    throw MalformedJson();
  }
  for (auto result : checked(state_->value.get_array())) {
    State child{checked(std::move(result)), state_->buffers, state_->depth + 1};
    visit(JsonCursor(child));
  }
}

JsonParser::JsonParser() : buffers_(std::make_unique<Buffers>()) {}

JsonParser::~JsonParser() = default;

bool JsonParser::parse(std::string_view text, FunctionRef<void(JsonCursor)> visit) {
  buffers_->copy.assign(text);
  return parse_in_place(padded(buffers_->copy), visit);
}

bool JsonParser::parse_in_place(std::string_view text, FunctionRef<void(JsonCursor)> visit) {
  text = trim(text);
  // On-Demand relies on a closing bracket to stay inside the text.
  if (!is_bracketed(text)) {
    return false;
  }
  buffers_->decoded_by_hand.clear();
  ondemand::document document;
  const auto index = [&] {
    buffers_->end = text.data() + text.size();
    return buffers_->parser.iterate(text.data(), text.size(), text.size() + kJsonPadding)
        .get(document);
  };
  simdjson::error_code error = index();
  if (error == simdjson::UTF8_ERROR || error == simdjson::UNESCAPED_CHARS) {
    buffers_->copy = repaired(text);
    text = padded(buffers_->copy);
    error = index();
  }
  if (error != simdjson::SUCCESS) {
    return false;
  }
  try {
    JsonCursor::State root{checked(document.get_value()), *buffers_};
    visit(JsonCursor(root));
    return true;
  } catch (const MalformedJson&) {
    return false;
  }
}

std::string unescape_json(std::string_view escaped) {
  std::string out;
  while (!escaped.empty()) {
    if (std::optional<char32_t> unit = consume_utf16_escape(escaped)) {
      std::string_view rest = escaped;
      const char32_t low = consume_utf16_escape(rest).value_or(0);
      if ((*unit & 0xFC00U) == 0xD800 && (low & 0xFC00U) == 0xDC00) {
        unit = 0x10000 + ((*unit & 0x3FFU) << 10U) + (low & 0x3FFU);
        escaped = rest;
      }
      append_code_point(out, *unit);
    } else if (escaped.front() == '\\' && escaped.size() > 1) {
      const std::size_t named = std::string_view("nrtbf").find(escaped[1]);
      out += named == std::string_view::npos ? escaped[1] : std::string_view("\n\r\t\b\f")[named];
      escaped.remove_prefix(2);
    } else {
      out += escaped.front();
      escaped.remove_prefix(1);
    }
  }
  return out;
}

}  // namespace compilescope
