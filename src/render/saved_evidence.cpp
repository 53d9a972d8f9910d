#include "render/saved_evidence.h"

#include <concepts>
#include <deque>
#include <string>
#include <unordered_map>
#include <utility>

#include "read/saved/recording_fields.h"

namespace compilescope {
namespace {

using saved::kTableNames;
using saved::Of;

// The distinct entries of one type, as JSON, in the order first seen.
class Table {
 public:
  std::size_t index_of(std::string entry) {
    const auto known = indices_.find(entry);
    if (known != indices_.end()) {
      return known->second;
    }
    const std::size_t index = entries_.size();
    indices_.emplace(entries_.emplace_back(std::move(entry)), index);
    return index;
  }

  std::string json() const {
    std::string text = "[";
    for (const std::string& entry : entries_) {
      text.append(text.size() > 1 ? "," : "").append(entry);
    }
    return text + "]";
  }

 private:
  std::deque<std::string> entries_;
  std::unordered_map<std::string_view, std::size_t> indices_;
};

template <typename Value>
bool is_default(const Value& value, const Value& standard) {
  if constexpr (requires { value.empty(); }) {
    return value.empty();
  } else if constexpr (requires { value.has_value(); } || requires { value.get(); }) {
    return !value;
  } else if constexpr (std::is_same_v<Value, Location>) {
    return value == standard && value.code.empty();
  } else if constexpr (std::is_aggregate_v<Value>) {
    return false;
  } else {
    return value == standard;
  }
}

template <typename Struct>
const Struct& defaults() {
  static const Struct value{};
  return value;
}

// NOLINTBEGIN(misc-no-recursion): the model's types do not contain themselves.
class Encoder {
 public:
  template <typename Value>
  void write(JsonWriter& json, const Value& value) {
    if constexpr (saved::Shared<Value>) {
      json.value(index_of(value));
    } else {
      write_whole(json, value);
    }
  }

  const Table& table(std::size_t index) const { return tables_.at(index); }

 private:
  template <typename Value>
  std::size_t add_entry(const Value& value) {
    JsonWriter entry;
    write_whole(entry, value);
    return tables_[saved::table_of<Value>()].index_of(entry.take());
  }

  // Most values were seen before, in another compile or rank; these find them without writing them.
  template <typename Value>
  std::size_t index_of(const Value& value) {
    return add_entry(value);
  }
  std::size_t index_of(const SharedText& text) { return remembered(texts_, text.view(), text); }
  std::size_t index_of(const Location& place) {
    const LocationKey key = {index_of(place.file), static_cast<std::size_t>(place.line),
                             index_of(place.function), index_of(place.code)};
    return remembered(locations_, key, place);
  }
  template <typename Value>
  std::size_t index_of(const std::shared_ptr<const Value>& pointer) {
    return remembered(pointers_, pointer.get(), pointer);
  }

  template <typename Map, typename Key, typename Value>
  std::size_t remembered(Map& indices, const Key& key, const Value& value) {
    const auto known = indices.find(key);
    return known != indices.end() ? known->second
                                  : indices.emplace(key, add_entry(value)).first->second;
  }

  static void write_whole(JsonWriter& json, std::integral auto number) { json.value(number); }
  static void write_whole(JsonWriter& json, double number) { json.value(number); }
  static void write_whole(JsonWriter& json, const std::string& text) { json.value(text); }
  static void write_whole(JsonWriter& json, const SharedText& text) { json.value(text.view()); }

  template <typename Value>
  void write_whole(JsonWriter& json, const std::optional<Value>& maybe) {
    maybe ? write(json, *maybe) : json.null();
  }

  template <typename Value>
  void write_whole(JsonWriter& json, const std::shared_ptr<const Value>& pointer) {
    write(json, *pointer);
  }

  template <typename Item>
  void write_whole(JsonWriter& json, const std::vector<Item>& items) {
    json.array([&] {
      for (const Item& item : items) {
        write(json, item);
      }
    });
  }

  template <typename Value>
  void write_whole(JsonWriter& json, const std::map<std::string, Value>& entries) {
    json.object([&] {
      for (const auto& [key, value] : entries) {
        write(json.key(key), value);
      }
    });
  }

  template <typename Enum>
    requires std::is_enum_v<Enum>
  void write_whole(JsonWriter& json, Enum value) {
    json.value(saved::name_of(value));
  }

  template <typename Struct>
    requires std::is_aggregate_v<Struct>
  void write_whole(JsonWriter& json, const Struct& value) {
    json.object([&] {
      fields(Of<Struct>(), [&](std::string_view name, auto member) {
        if (!is_default(value.*member, defaults<Struct>().*member)) {
          write(json.key(name), value.*member);
        }
      });
    });
  }

  using LocationKey = std::array<std::size_t, 4>;

  std::array<Table, kTableNames.size()> tables_;
  std::unordered_map<std::string_view, std::size_t> texts_;
  std::map<LocationKey, std::size_t> locations_;
  std::unordered_map<const void*, std::size_t> pointers_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

void write_saved_evidence(JsonWriter& json, const Run& run) {
  Encoder encoder;
  JsonWriter body;
  encoder.write(body, run);
  json.key(saved::kKey).object([&] {
    json.field("format", saved::kFormat);
    for (std::size_t index = 0; index < kTableNames.size(); ++index) {
      json.key(kTableNames.at(index)).raw(encoder.table(index).json());
    }
    json.key("run").raw(body.take());
  });
}

}  // namespace compilescope
