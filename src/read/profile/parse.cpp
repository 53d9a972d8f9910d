#include "read/profile/parse.h"

#include <cmath>
#include <string>

#include "base/json_value.h"
#include "base/strings.h"
#include "read/profile/splitter.h"

namespace compilescope {
namespace {

constexpr double kLatestMicroseconds = 4e15;  // The year 2096, and safe to add two of.

// Older traces count from the epoch, where a double has no room left for nanoseconds.
std::optional<Nanoseconds> nanoseconds_of(JsonCursor microseconds) {
  const std::optional<double> value = microseconds.number();
  if (!value || std::isnan(*value) || *value < 0 || *value >= kLatestMicroseconds) {
    return std::nullopt;
  }
  const double whole = std::floor(*value);
  return static_cast<Nanoseconds>(whole) * 1000 + std::llround((*value - whole) * 1000);
}

struct RawEvent {
  std::string_view phase;
  std::string_view category;
  std::string_view name;
  std::string_view pid;
  std::string_view tid;
  std::optional<Nanoseconds> start;
  std::optional<Nanoseconds> duration;
  std::int64_t link = kNoLink;

  void read(std::string_view key, JsonCursor value) {
    if (key == "ph") {
      phase = value.string_or_empty();
    } else if (key == "cat") {
      category = value.string_or_empty();
    } else if (key == "name") {
      name = value.string_or_empty();
    } else if (key == "pid") {
      pid = trim(value.raw());
    } else if (key == "tid") {
      tid = trim(value.raw());
    } else if (key == "ts") {
      start = nanoseconds_of(value);
    } else if (key == "dur") {
      duration = nanoseconds_of(value);
    } else if (key == "args" && category != "python_function") {
      value.for_each_field([&](std::string_view argument, JsonCursor number) {
        if (argument == "Sequence number" || argument == "correlation") {
          link = number.integer().value_or(kNoLink);
        }
      });
    }
  }
};

class ProfileParser {
 public:
  explicit ProfileParser(ProfileFile& file) : file_(file) {}

  void add_event(std::string_view json) {
    const bool is_well_formed = parser_.parse_in_place(json, [&](JsonCursor root) {
      RawEvent raw;
      root.for_each_field([&](std::string_view key, JsonCursor value) { raw.read(key, value); });
      keep(raw);
    });
    file_.damaged_events += is_well_formed ? 0 : 1;
  }

  void add_member(std::string_view json) {
    const std::string_view key = between(json, "\"", "\"");
    if (key != "baseTimeNanoseconds" && key != "distributedInfo" && key != "compilescope") {
      return;
    }
    const JsonValue root = JsonValue::parse(json).value_or(JsonValue());
    const JsonValue& value = root[key];
    if (key == "baseTimeNanoseconds") {
      file_.base_time = value.integer().value_or(0);
    } else if (key == "distributedInfo") {
      file_.rank = value["rank"].small_integer();
    } else {
      add_recorder_facts(value);
    }
  }

 private:
  void keep(const RawEvent& raw) {
    const std::optional<EventMeaning> meaning = meaning_of(raw.category, raw.name);
    if (raw.phase != "X" || !meaning || !raw.start || !raw.duration) {
      return;
    }
    if (!file_.pid && raw.category == "cpu_op") {
      file_.pid = parse_int64(raw.pid);
    }
    thread_.assign(raw.pid).append(" ").append(raw.tid);
    file_.store.add(
        {.start = *raw.start, .duration = *raw.duration, .link = raw.link, .kind = meaning->kind},
        meaning->label, thread_);
  }

  void add_recorder_facts(const JsonValue& facts) {
    if (const std::optional<std::int64_t> cost = facts["event_cost_ns"].integer(); cost >= 0) {
      file_.event_cost_ns = static_cast<double>(cost.value_or(0));
    }
    TextPool modules;
    for (const JsonValue& graph : facts["graphs"].items()) {
      std::vector<GraphOperator>& operators = file_.graphs.emplace_back();
      for (const JsonValue& pair : graph.items()) {
        if (pair.items().size() == 2) {
          operators.push_back({pair.items()[0].string_or_empty(),
                               modules.intern(pair.items()[1].string_or_empty())});
        }
      }
    }
  }

  ProfileFile& file_;
  JsonParser parser_;
  std::string thread_;
};

}  // namespace

ProfileFile parse_profile(ByteStream& stream, std::size_t capacity) {
  ProfileFile file{.store = EventStore(capacity)};
  ProfileParser parser(file);
  const auto on_event = [&](std::string_view json) { parser.add_event(json); };
  const auto on_member = [&](std::string_view json) { parser.add_member(json); };
  file.is_cut_short = !split_chrome_trace(stream, {on_event, on_member});
  return file;
}

}  // namespace compilescope
