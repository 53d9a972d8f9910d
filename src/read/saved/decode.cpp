#include "read/saved/decode.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <utility>

#include "base/error.h"
#include "base/json_cursor.h"
#include "read/saved/recording_fields.h"

namespace compilescope::saved {
namespace {

// A reference takes a few bytes and may stand for a long list, so a small file could ask for any
// amount of memory. Real reports expand about tenfold.
constexpr std::size_t kMostExpansion = 500;
constexpr std::size_t kFreeBytes = std::size_t{256} << 20U;

// Rules add times up and round them; no real value comes near.
constexpr double kLargestNumber = 1e12;

template <typename Value>
std::size_t copied_bytes(const Value& /*value*/) {
  return sizeof(Value);
}
template <typename Item>
std::size_t copied_bytes(const std::vector<Item>& items) {
  return items.size() * sizeof(Item);
}
std::size_t copied_bytes(const GraphBreak& value) {
  return sizeof value + copied_bytes(value.stack) + copied_bytes(value.hints);
}

bool are_consecutive(const std::vector<Step>& steps) {
  std::int64_t next = 0;
  return std::ranges::all_of(steps, [&](const Step& step) {
    const auto is_among = [&](int part) { return part >= 0 && part <= step.count; };
    return step.index == std::exchange(next, next + step.count) && std::in_range<int>(next) &&
           step.count > 0 && is_among(step.requests) && is_among(step.continuations);
  });
}

template <typename... Types>
std::tuple<std::vector<Types>...> tables_for(const std::tuple<Types...>&);

// NOLINTBEGIN(misc-no-recursion): the model's types do not contain themselves.
class Decoder {
 public:
  Decoder(std::size_t json_bytes, const std::string& file)
      : bytes_left_(kFreeBytes + (kMostExpansion * json_bytes)), file_(file) {}

  template <std::size_t Index>
  void read_table(JsonCursor entries) {
    entries.for_each_item(
        [&](JsonCursor entry) { read_whole(entry, std::get<Index>(tables_).emplace_back()); });
  }

  template <typename Value>
  void read(JsonCursor json, Value& value) {
    if constexpr (Shared<Value>) {
      const auto& table = std::get<table_of<Value>()>(tables_);
      const auto index = static_cast<std::size_t>(json.integer().value_or(-1));
      if (index >= table.size()) {
        is_sound_ = false;
        return;
      }
      spend(copied_bytes(table[index]));
      value = table[index];
    } else {
      read_whole(json, value);
    }
  }

  bool is_sound() const { return is_sound_; }

 private:
  static void read_whole(JsonCursor json, bool& flag) { flag = json.boolean().value_or(flag); }
  static void read_whole(JsonCursor json, std::string& text) { text = json.string_or_empty(); }
  static void read_whole(JsonCursor json, SharedText& text) { text = json.string_or_empty(); }

  static void read_whole(JsonCursor json, double& number) {
    const std::optional<double> found = json.number();
    number = found && std::abs(*found) <= kLargestNumber ? *found : number;
  }

  template <std::integral Integer>
  void read_whole(JsonCursor json, Integer& number) {
    const std::optional<std::int64_t> found = json.integer();
    is_sound_ = is_sound_ && found && std::in_range<Integer>(*found);
    number = static_cast<Integer>(found.value_or(0));
  }

  template <typename Value>
  void read_whole(JsonCursor json, std::optional<Value>& maybe) {
    if (json.type() != JsonType::kNull) {
      read(json, maybe.emplace());
    }
  }

  template <typename Value>
  void read_whole(JsonCursor json, std::shared_ptr<const Value>& pointer) {
    Value value;
    read(json, value);
    pointer = std::make_shared<const Value>(std::move(value));
  }

  template <typename Item>
  void read_whole(JsonCursor json, std::vector<Item>& items) {
    json.for_each_item([&](JsonCursor item) {
      spend(sizeof(Item));
      read(item, items.emplace_back());
    });
  }

  template <typename Value>
  void read_whole(JsonCursor json, std::map<std::string, Value>& entries) {
    json.for_each_field(
        [&](std::string_view key, JsonCursor value) { read(value, entries[unescape_json(key)]); });
  }

  template <typename Enum>
    requires std::is_enum_v<Enum>
  void read_whole(JsonCursor json, Enum& value) {
    from_name(json.string_or_empty(), value);
  }

  template <typename Struct>
    requires std::is_aggregate_v<Struct>
  void read_whole(JsonCursor json, Struct& value) {
    json.for_each_field([&](std::string_view key, JsonCursor content) {
      fields(Of<Struct>(), [&](std::string_view name, auto member) {
        if (name == key) {
          read(content, value.*member);
        }
      });
    });
    if constexpr (std::is_same_v<Struct, TensorInput>) {
      is_sound_ = is_sound_ && value.facts;
    } else if constexpr (std::is_same_v<Struct, ProcessRecording>) {
      is_sound_ = is_sound_ && are_consecutive(value.steps);
    }
  }

  void spend(std::size_t bytes) {
    if (bytes > bytes_left_) {
      throw Error(fmt::format("{}: its saved data expands to more than {} times its size", file_,
                              kMostExpansion),
                  "No real report does. Report on the logs that it was made from.");
    }
    bytes_left_ -= bytes;
  }

  decltype(tables_for(SharedTypes())) tables_;
  std::size_t bytes_left_;
  const std::string& file_;
  bool is_sound_ = true;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

std::optional<Run> decode_run(std::string_view json, const std::string& file) {
  // Tools that sort keys may have reordered the tables, so each is found first and read later.
  std::map<std::string, std::string, std::less<>> parts;
  std::optional<int> format;
  JsonParser parser;
  bool is_whole = parser.parse(json, [&](JsonCursor root) {
    root.for_each_field([&](std::string_view key, JsonCursor value) {
      if (key == "format") {
        format = value.small_integer();
      } else {
        parts.emplace(key, value.raw());
      }
    });
  });
  if (format > kFormat) {
    throw Error(fmt::format("{} was saved in format {}, and this release reads up to {}", file,
                            *format, kFormat),
                "Upgrade compilescope, or report on the logs that it was made from.");
  }
  for (std::size_t index = kRequiredTables; index < kTableNames.size(); ++index) {
    parts.emplace(kTableNames.at(index), "[]");
  }
  Decoder decoder(json.size(), file);
  const auto read_part = [&](std::string_view name, FunctionRef<void(JsonCursor)> read) {
    const auto part = parts.find(name);
    is_whole = is_whole && part != parts.end() && parser.parse(part->second, read);
  };
  [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    (read_part(kTableNames[Index], [&](JsonCursor table) { decoder.read_table<Index>(table); }),
     ...);
  }(std::make_index_sequence<kTableNames.size()>());
  Run run;
  read_part("run", [&](JsonCursor root) { decoder.read(root, run); });
  return format && is_whole && decoder.is_sound() ? std::optional(std::move(run)) : std::nullopt;
}

}  // namespace compilescope::saved
