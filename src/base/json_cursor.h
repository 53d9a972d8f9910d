#pragma once

// The one door to simdjson On-Demand. It reads JSON as Python writes it: NaN, Infinity, integers
// past 64 bits and lone surrogates are values like any other, and stray bytes become U+FFFD.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/function_ref.h"

namespace compilescope {

// How many readable bytes must follow a text that is parsed in place.
inline constexpr std::size_t kJsonPadding = 64;
inline constexpr int kMaxJsonDepth = 200;

enum class JsonType : std::uint8_t { kNull, kBoolean, kNumber, kString, kArray, kObject };

// One value, to be read at most once and only during the callback that received it. Values that
// are not read are skipped undecoded. Asking for the wrong type gives nothing, never an error.
class JsonCursor {
 public:
  struct State;
  explicit JsonCursor(State& state) : state_(&state) {}

  JsonType type() const;
  std::optional<bool> boolean() const;
  std::optional<int> small_integer() const;
  std::optional<std::int64_t> integer() const;
  std::optional<double> number() const;  // May be NaN or infinite.
  // Valid until the parser's next parse.
  std::optional<std::string_view> string() const;
  std::string_view string_or_empty() const { return string().value_or(std::string_view()); }
  // The value as written.
  std::string_view raw() const;

  // Keys are given as written, escapes included: see unescape_json.
  void for_each_field(FunctionRef<void(std::string_view key, JsonCursor value)> visit) const;
  void for_each_item(FunctionRef<void(JsonCursor item)> visit) const;

 private:
  State* state_;
};

// Keeps its buffers between documents: use one for each thread.
class JsonParser {
 public:
  JsonParser();
  ~JsonParser();
  JsonParser(const JsonParser&) = delete;
  JsonParser& operator=(const JsonParser&) = delete;

  // Visits the object or array in `text`. False if it is malformed, perhaps after a part of it
  // was visited.
  bool parse(std::string_view text, FunctionRef<void(JsonCursor root)> visit);
  // The same without a copy, for a text that kJsonPadding readable bytes follow.
  bool parse_in_place(std::string_view text, FunctionRef<void(JsonCursor root)> visit);

  struct Buffers;

 private:
  std::unique_ptr<Buffers> buffers_;
};

// Decodes the inside of a JSON string.
std::string unescape_json(std::string_view escaped);

}  // namespace compilescope
