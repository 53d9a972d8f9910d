#include "read/recording/events.h"

#include <algorithm>
#include <climits>
#include <cstddef>
#include <tuple>
#include <utility>

#include "base/strings.h"
#include "input/file.h"
#include "input/line_blocks.h"
#include "read/recording/manifest.h"

namespace compilescope {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kBlockBytes = std::size_t{64} << 10U;

}  // namespace

std::optional<double> event_seconds(const JsonValue& microseconds) {
  constexpr std::int64_t kLatest = 4'000'000'000'000'000;  // The year 2096.
  const std::optional<std::int64_t> value = microseconds.integer();
  return value && *value > -kLatest && *value < kLatest
             ? std::optional(static_cast<double>(*value) / 1e6)
             : std::nullopt;
}

bool is_event_file(std::string_view head) {
  return head.starts_with(R"({"compilescope_events":)");
}

std::string_view channel_of(std::string_view head) {
  return between(after(before(head, "\n"), R"("channel":)"), "\"", "\"");
}

void read_event_lines(std::string_view lines, EventFile& file,
                      FunctionRef<void(const JsonValue& event)> visit) {
  JsonParser parser;
  while (!lines.empty()) {
    const std::string_view line = consume_any_line(lines);
    if (line.empty()) {
      continue;
    }
    JsonValue event;
    if (!parser.parse(line, [&](JsonCursor root) { event = JsonValue(root); })) {
      ++file.damaged_lines;
    } else if (const std::optional<int> format = event["compilescope_events"].small_integer()) {
      check_run_format(*format, file.name);
      file.channel = event["channel"].string_or_empty();
      file.pid = event["pid"].integer();
      file.rank = event["rank"].small_integer();
    } else if (event["event"].string() == "rank") {
      file.rank = event["rank"].small_integer();
    } else {
      visit(event);
    }
  }
}

EventFile read_events(ByteStream& stream, const std::string& name,
                      FunctionRef<void(const JsonValue& event)> visit) {
  EventFile file{.name = name};
  LineBlocks blocks(stream, kBlockBytes);
  for (std::string_view block = blocks.next(); !block.empty(); block = blocks.next()) {
    read_event_lines(block, file, visit);
  }
  file.damaged_lines += blocks.overlong_lines();
  return file;
}

std::vector<ChannelEvents> read_channel(const fs::path& folder, std::string_view channel) {
  const std::string prefix = std::string(channel) + "-";
  std::vector<ChannelEvents> processes;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.path().extension() != ".jsonl" ||
        !entry.path().filename().native().starts_with(prefix)) {
      continue;
    }
    ChannelEvents process;
    FileStream stream(entry.path());
    process.file = read_events(stream, entry.path().string(),
                               [&](const JsonValue& event) { process.events.push_back(event); });
    if (process.file.channel == channel) {
      processes.push_back(std::move(process));
    }
  }
  std::ranges::sort(processes, {}, [](const ChannelEvents& process) {
    return std::tuple(process.file.rank.value_or(INT_MAX), process.file.pid, process.file.name);
  });
  return processes;
}

}  // namespace compilescope
