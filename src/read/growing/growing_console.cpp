#include <utility>

#include "input/file.h"
#include "input/limits.h"
#include "read/console/assembler.h"
#include "read/console/collectors.h"
#include "read/growing/growing_log.h"
#include "read/log_dates.h"

namespace compilescope {
namespace {

class GrowingConsole final : public GrowingLog {
 public:
  explicit GrowingConsole(std::string name)
      : name_(std::move(name)),
        assembler_([this](const Message& message) { add_event(message, pool_, events_); }) {}

  LogNews consume_whole(std::string_view& bytes) override {
    const std::string_view lines = consume_whole_lines(bytes);
    MemoryStream stream(lines);
    Source source{name_, lines, stream};
    if (const std::unique_ptr<ByteStream> undone = open_enveloped_lines(source)) {
      assembler_.add_lines(read_rest(*undone, kMaxLineBytes), 0);
    } else {
      assembler_.add_lines(lines, 0);
    }
    // The line that is half written may change what its message means.
    if (assembler_.lines_taken() == lines_told_ || MessageAssembler::is_cut_log_line(bytes)) {
      return LogNews::kNone;
    }
    lines_told_ = assembler_.lines_taken();
    return LogNews::kCompiles;
  }

  void add_to(LogContents& contents) const override {
    std::vector<Event> events = events_;
    TextPool pool;
    for (const Message& message : assembler_.open_messages()) {
      add_event(message, pool, events);
    }
    contents.consoles.add_log(name_, std::move(events));
  }

 private:
  static void add_event(const Message& message, TextPool& pool, std::vector<Event>& events) {
    if (std::optional<Event> event = read_event(message, pool)) {
      event->facts.start = recent_time(event->logged);
      events.push_back(std::move(*event));
    }
  }

  std::string name_;
  TextPool pool_;
  std::vector<Event> events_;
  MessageAssembler assembler_;
  std::size_t lines_told_ = 0;
};

}  // namespace

std::unique_ptr<GrowingLog> make_growing_console(const std::string& name) {
  return std::make_unique<GrowingConsole>(name);
}

}  // namespace compilescope
