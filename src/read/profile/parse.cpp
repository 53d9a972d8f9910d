#include "read/profile/parse.h"

#include <cmath>
#include <string>
#include <vector>

#include "base/json_value.h"
#include "base/parallel.h"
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

// The events of one block, parsed on any thread, and stored later in the file's order.
class Batch {
 public:
  TracePieces& pieces() { return pieces_; }

  void parse(JsonParser& parser) {
    events_.clear();
    texts_.clear();
    damaged_events_ = 0;
    for (const std::string_view json : pieces_.events) {
      const bool is_well_formed = parser.parse_in_place(json, [&](JsonCursor root) {
        RawEvent raw;
        root.for_each_field([&](std::string_view key, JsonCursor value) { raw.read(key, value); });
        keep(raw);
      });
      damaged_events_ += is_well_formed ? 0 : 1;
    }
  }

  void store_in(ProfileFile& file) const {
    file.pid = file.pid ? file.pid : pid_;
    file.damaged_events += damaged_events_;
    std::string_view texts = texts_;
    for (const Kept& kept : events_) {
      file.store.add(kept.event, texts.substr(0, kept.label_size),
                     texts.substr(kept.label_size, kept.thread_size));
      texts.remove_prefix(kept.label_size + kept.thread_size);
    }
  }

 private:
  struct Kept {
    ProfileEvent event;
    std::size_t label_size = 0;
    std::size_t thread_size = 0;
  };

  void keep(const RawEvent& raw) {
    const std::optional<EventMeaning> meaning = meaning_of(raw.category, raw.name);
    if (raw.phase != "X" || !meaning || !raw.start || !raw.duration) {
      return;
    }
    if (!pid_ && raw.category == "cpu_op") {
      pid_ = parse_int64(raw.pid);
    }
    texts_.append(meaning->label).append(raw.pid).append(" ").append(raw.tid);
    events_.push_back(
        {{.start = *raw.start, .duration = *raw.duration, .link = raw.link, .kind = meaning->kind},
         meaning->label.size(),
         raw.pid.size() + 1 + raw.tid.size()});
  }

  TracePieces pieces_;
  std::vector<Kept> events_;
  std::string texts_;  // Each event's label, then its thread.
  std::optional<std::int64_t> pid_;
  std::int64_t damaged_events_ = 0;
};

void add_recorder_facts(const JsonValue& facts, ProfileFile& file) {
  if (const std::optional<std::int64_t> cost = facts["event_cost_ns"].integer(); cost >= 0) {
    file.event_cost_ns = static_cast<double>(cost.value_or(0));
  }
  TextPool modules;
  for (const JsonValue& graph : facts["graphs"].items()) {
    std::vector<GraphOperator>& operators = file.graphs.emplace_back();
    for (const JsonValue& pair : graph.items()) {
      if (pair.items().size() == 2) {
        operators.push_back(
            {pair.items()[0].string_or_empty(), modules.intern(pair.items()[1].string_or_empty())});
      }
    }
  }
}

void add_member(std::string_view json, ProfileFile& file) {
  const std::string_view key = between(json, "\"", "\"");
  if (key != "baseTimeNanoseconds" && key != "distributedInfo" && key != "compilescope") {
    return;
  }
  const JsonValue root = JsonValue::parse(json).value_or(JsonValue());
  const JsonValue& value = root[key];
  if (key == "baseTimeNanoseconds") {
    file.base_time = value.integer().value_or(0);
  } else if (key == "distributedInfo") {
    file.rank = value["rank"].small_integer();
  } else {
    add_recorder_facts(value, file);
  }
}

}  // namespace

ProfileFile parse_profile(ByteStream& stream, unsigned threads, std::size_t capacity) {
  ProfileFile file{.store = EventStore(capacity)};
  TraceSplitter splitter(stream);
  std::vector<Batch> batches(task_slots(threads));
  std::vector<JsonParser> parsers(threads);
  for_each_fetched(
      threads, [&](std::size_t slot) { return splitter.read_block(batches[slot].pieces()); },
      [&](std::size_t slot, unsigned worker) { batches[slot].parse(parsers[worker]); },
      [&](std::size_t slot) {
        batches[slot].store_in(file);
        for (const std::string& member : batches[slot].pieces().members) {
          add_member(member, file);
        }
      });
  file.is_cut_short = !splitter.has_seen_end_of_trace();
  return file;
}

}  // namespace compilescope
