#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.h"

namespace compilescope {

// Writes strict JSON in valid UTF-8, whatever bytes it is given; NaN and infinities become null.
//
//   json.object([&] {
//     json.field("schema", 1);
//     json.key("ranks").array([&] { json.value(0); });
//   });
class JsonWriter {
 public:
  // Containers nested deeper than `indented_depth` stay on one line; 0 writes no white space.
  explicit JsonWriter(int indented_depth = 0) : indented_depth_(indented_depth) {}

  JsonWriter& key(std::string_view name);
  void object(FunctionRef<void()> write_fields);
  void array(FunctionRef<void()> write_items);

  void null() { raw("null"); }
  void value(std::string_view text);
  void value(double number);
  void value(std::same_as<bool> auto flag) { raw(flag ? "true" : "false"); }
  template <std::integral Integer>
    requires(!std::same_as<Integer, bool>)
  void value(Integer number) {
    integer(static_cast<std::int64_t>(number));
  }
  template <typename Value>
  void value(const std::optional<Value>& maybe) {
    maybe ? value(*maybe) : null();
  }
  template <typename Item>
  void value(const std::vector<Item>& items) {
    array([&] {
      for (const Item& item : items) {
        value(item);
      }
    });
  }
  // `json` must be one valid value.
  void raw(std::string_view json);

  template <typename Value>
  void field(std::string_view name, const Value& content) {
    key(name).value(content);
  }
  // An array with an object for each item. `write_fields` takes the item, or the writer and the
  // item.
  template <typename Item, typename Write>
  void objects_field(std::string_view name, const std::vector<Item>& items, Write write_fields) {
    key(name).array([&] {
      for (const Item& item : items) {
        object([&] {
          if constexpr (std::invocable<Write, const Item&>) {
            write_fields(item);
          } else {
            write_fields(*this, item);
          }
        });
      }
    });
  }
  // An empty text is written as null.
  void text_field(std::string_view name, std::string_view text);
  // Rounded to the microsecond, which is as much as PyTorch's clocks say.
  void seconds_field(std::string_view name, std::optional<double> seconds);

  // Hands over what was written so far; writing may go on.
  std::string take();
  std::size_t pending_bytes() const { return out_.size(); }

 private:
  void integer(std::int64_t number);
  void container(char open, char close, FunctionRef<void()> write_content);
  void begin_item();
  void new_line();
  void quoted(std::string_view text);

  std::string out_;
  int indented_depth_;
  int depth_ = 0;
  bool is_first_item_ = true;
  bool follows_key_ = false;
};

}  // namespace compilescope
