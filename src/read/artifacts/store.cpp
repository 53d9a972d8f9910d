#include "read/artifacts/store.h"

#include <fmt/format.h>

#include "base/json_cursor.h"
#include "base/strings.h"

namespace compilescope {
namespace {

void add_member(std::string& object, std::string_view key, std::string_view value) {
  object.append(object.empty() ? "{\"" : ", \"").append(key).append("\": ").append(value);
}

struct Parts {
  std::string body;
  std::string settings;
  bool has_payload = false;
};

// The settings are nine tenths of a metrics record and hardly ever change, so they are kept apart.
void split_metrics(JsonCursor body, Parts& parts) {
  body.for_each_field([&](std::string_view key, JsonCursor value) {
    const std::string_view raw = trim(value.raw());
    add_member(key.ends_with("_config") && raw.starts_with("\"{") ? parts.settings : parts.body,
               key, raw);
  });
  for (std::string* object : {&parts.body, &parts.settings}) {
    object->append(object->empty() ? "" : "}");
  }
}

Parts split_envelope(const RawRecord& record) {
  thread_local JsonParser parser;
  Parts parts;
  parser.parse_in_place(record.envelope, [&](JsonCursor root) {
    root.for_each_field([&](std::string_view key, JsonCursor value) {
      if (key == "has_payload") {
        parts.has_payload = true;
      } else if (key == record.name && is_metrics_record(key)) {
        split_metrics(value, parts);
      } else if (key == record.name || key == "graph_dump") {
        parts.body = trim(value.raw());
      }
    });
  });
  return parts;
}

// Two or three events repeat each cache artifact's list of key components, which is mostly hashes
// and would make up a third of the HTML report. Empty if the event has no such list.
std::string without_cache_components(std::string_view event) {
  constexpr std::string_view kOpening = "\n\t\"components\": [\n";
  const std::string_view rest = after(after(event, kOpening), "\n\t]");
  return rest.empty() ? ""
                      : fmt::format("{}\n\t\"components\": \"in the cache artifact\"{}",
                                    before(event, kOpening), rest);
}

}  // namespace

bool is_metrics_record(std::string_view name) {
  return contains(name, "compilation_metrics");
}

std::optional<std::uint64_t> ArtifactStore::keep(const RawRecord& record) {
  const Parts parts = split_envelope(record);
  const bool has_payload = parts.has_payload || !trim(record.payload).empty();
  const std::string lean_event =
      record.name == "chromium_event" ? without_cache_components(record.payload) : "";
  const std::string_view payload = lean_event.empty() ? record.payload : lean_event;
  const StoredRecord stored{
      .body = spool_.add(has_payload && parts.body == "{}" ? std::string_view() : parts.body),
      .payload = spool_.add(has_payload ? payload : parts.settings),
      .has_payload = has_payload};
  const std::scoped_lock lock(mutex_);
  records_.push_back(stored);
  return records_.size() - 1;
}

}  // namespace compilescope
