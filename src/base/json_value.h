#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json_cursor.h"

namespace compilescope {

// A whole document in memory, for small files. What is missing or of another type reads as
// nothing, so look-ups chain: `root["totals"]["compiles"].integer()`.
class JsonValue {
 public:
  JsonValue() = default;
  explicit JsonValue(JsonCursor cursor);
  // Empty unless `text` is a well-formed object or array.
  static std::optional<JsonValue> parse(std::string_view text);

  JsonType type() const { return type_; }
  bool is_null() const { return type_ == JsonType::kNull; }
  std::optional<bool> boolean() const;
  std::optional<int> small_integer() const;
  std::optional<std::int64_t> integer() const;
  std::optional<double> number() const;
  std::optional<std::string_view> string() const;
  std::string string_or_empty() const { return std::string(string().value_or("")); }

  const JsonValue& operator[](std::string_view key) const;
  // An array's items, or an object's values in the order written.
  const std::vector<JsonValue>& items() const { return items_; }
  // This value's key in the object that holds it.
  const std::string& key() const { return key_; }

 private:
  JsonType type_ = JsonType::kNull;
  std::string key_;
  std::string text_;
  std::vector<JsonValue> items_;
};

}  // namespace compilescope
