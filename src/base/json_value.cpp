#include "base/json_value.h"

#include <algorithm>

#include "base/strings.h"

namespace compilescope {

JsonValue::JsonValue(JsonCursor cursor) : type_(cursor.type()) {
  if (type_ == JsonType::kObject) {
    cursor.for_each_field([&](std::string_view name, JsonCursor value) {
      items_.emplace_back(value).key_ = unescape_json(name);
    });
  } else if (type_ == JsonType::kArray) {
    cursor.for_each_item([&](JsonCursor item) { items_.emplace_back(item); });
  } else {
    text_ = type_ == JsonType::kString ? cursor.string_or_empty() : cursor.raw();
  }
}

std::optional<JsonValue> JsonValue::parse(std::string_view text) {
  std::optional<JsonValue> value;
  if (!JsonParser().parse(text, [&](JsonCursor root) { value.emplace(root); })) {
    value.reset();
  }
  return value;
}

std::optional<bool> JsonValue::boolean() const {
  return type_ == JsonType::kBoolean ? std::optional(text_ == "true") : std::nullopt;
}

std::optional<int> JsonValue::small_integer() const {
  return type_ == JsonType::kNumber ? parse_int(text_) : std::nullopt;
}

std::optional<std::int64_t> JsonValue::integer() const {
  return type_ == JsonType::kNumber ? parse_int64(text_) : std::nullopt;
}

std::optional<double> JsonValue::number() const {
  return type_ == JsonType::kNumber ? parse_double(text_) : std::nullopt;
}

std::optional<std::string_view> JsonValue::string() const {
  return type_ == JsonType::kString ? std::optional<std::string_view>(text_) : std::nullopt;
}

const JsonValue& JsonValue::operator[](std::string_view key) const {
  static const JsonValue missing;
  const auto found = std::ranges::find(items_, key, &JsonValue::key_);
  return type_ == JsonType::kObject && found != items_.end() ? *found : missing;
}

}  // namespace compilescope
