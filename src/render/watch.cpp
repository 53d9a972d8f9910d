#include "render/watch.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>

#include "base/json_writer.h"
#include "base/strings.h"
#include "base/wording.h"
#include "render/json.h"
#include "rules/ranks/matching.h"

namespace compilescope {
namespace {

constexpr std::size_t kEventNameWidth = 14;

std::string_view event_name(WatchEventKind kind) {
  switch (kind) {
    case WatchEventKind::kCompile: return "compile";
    case WatchEventKind::kLateCompile: return "late-compile";
    case WatchEventKind::kLimit: return "limit";
    case WatchEventKind::kSteady: return "steady";
    case WatchEventKind::kEnd: return "end";
  }
  return {};
}

Tone event_tone(WatchEventKind kind) {
  switch (kind) {
    case WatchEventKind::kLateCompile: return Tone::kWarning;
    case WatchEventKind::kLimit: return Tone::kBad;
    case WatchEventKind::kSteady: return Tone::kGood;
    case WatchEventKind::kEnd: return Tone::kStrong;
    case WatchEventKind::kCompile: break;
  }
  return Tone::kPlain;
}

std::string time_of_day(double seconds) {
  const auto time = static_cast<std::time_t>(seconds);
  std::tm parts{};
  ::localtime_r(&time, &parts);
  std::array<char, 16> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%H:%M:%S", &parts)};
}

// "Model.forward (train.py:24) on rank 3"
std::string function_in_words(std::string_view function, const std::optional<Location>& location,
                              std::optional<int> rank) {
  // A finding's line may lie in a caller, or in a function that was inlined.
  const bool is_elsewhere =
      location && !location->function.empty() && location->function != function;
  const std::string home = is_elsewhere ? fmt::format("see {}, ", location->function) : "";
  return fmt::format("{}{}{}", function.empty() ? "a function" : function,
                     location ? fmt::format(" ({}{})", home, short_place(*location)) : "",
                     rank ? fmt::format(" on rank {}", *rank) : "");
}

std::string compile_event_in_words(const WatchEvent& event) {
  std::vector<std::string> facts = {function_in_words(event.function, event.location, event.rank)};
  if (event.request) {
    facts.push_back(fmt::format("request {}", *event.request));
  }
  if (event.step) {
    facts.push_back(fmt::format("step {}", *event.step));
  }
  if (event.cause) {
    facts.push_back(fmt::format("cause {}", to_string(*event.cause)));
  }
  if (event.seconds) {
    facts.push_back(format_duration(event.seconds));
  }
  if (!event.waiting_ranks.empty()) {
    facts.push_back(fmt::format("while {} {}", ranks_in_words(event.waiting_ranks),
                                event.waiting_ranks.size() == 1 ? "waits" : "wait"));
  }
  return join(facts, ", ");
}

std::string event_in_words(const WatchEvent& event) {
  if (event.kind == WatchEventKind::kSteady) {
    return event.step ? fmt::format("from step {}", *event.step)
                      : fmt::format("no compile for {}", format_duration(event.quiet_seconds));
  }
  if (event.kind != WatchEventKind::kEnd) {
    return compile_event_in_words(event);
  }
  return fmt::format(
      "{}{}{}",
      event.exit_status ? fmt::format("exit status {}", *event.exit_status) : "exit status unknown",
      event.step ? fmt::format(", after {}", counted(*event.step + 1, "step")) : "",
      event.id != CompileId()
          ? ", while compiling " + function_in_words(event.function, event.location, event.rank)
          : "");
}

}  // namespace

std::string watch_event_json(const WatchEvent& event) {
  JsonWriter json;
  json.object([&] {
    json.field("event", event_name(event.kind));
    json.field("step", event.step);
    json.field("rank", event.rank);
    json.text_field("function", event.function);
    json.text_field("cause", event.cause ? to_string(*event.cause) : "");
    write_location(json.key("location"), event.location);
    json.seconds_field("seconds", event.seconds);
    json.seconds_field("start", event.time);
    json.text_field("id", to_string(event.id));
    json.field("recompile", event.is_recompile);
    json.field("late", event.is_late);
    json.field("request", event.request);
    json.field("waiting_ranks", event.waiting_ranks);
    json.text_field("finding", event.finding);
    json.text_field("reason", event.reason);
    json.seconds_field("quiet_seconds", event.quiet_seconds);
    json.field("exit_status", event.exit_status);
  });
  return json.take() + "\n";
}

void print_watch_event(TerminalPage& page, const WatchEvent& event, bool shows_reason) {
  const std::string time = fmt::format("{:10}", event.time ? time_of_day(*event.time) : "");
  page.line(
      {{time, Tone::kFaint},
       {fmt::format("{:{}}", event_name(event.kind), kEventNameWidth), event_tone(event.kind)},
       {event_in_words(event)}});
  if (shows_reason && !event.reason.empty()) {
    page.paragraph(event.reason, time.size() + kEventNameWidth, Tone::kFaint);
  }
}

std::string activity_in_words(const std::optional<Activity>& activity, double now) {
  if (!activity) {
    return "";
  }
  const Location& function = activity->compile.function;
  const double seconds = std::floor(std::max(0.0, now - activity->start));
  // What changes comes first, as a narrow terminal cuts the end.
  return fmt::format(
      "Compiling for {} ({}): {}{}{}",
      seconds < 60 ? fmt::format("{} s", seconds) : format_duration(seconds), activity->phase,
      activity->is_backward ? "the backward of " : "",
      function_in_words(function.function,
                        function.file.empty() ? std::nullopt : std::optional(function),
                        activity->rank),
      activity->others > 0 ? fmt::format(", and {} more", activity->others) : "");
}

}  // namespace compilescope
