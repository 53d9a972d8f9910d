#include <utility>

#include "base/strings.h"
#include "read/growing/growing_log.h"

namespace compilescope {
namespace {

class GrowingRecording final : public GrowingLog {
 public:
  explicit GrowingRecording(std::string name) : file_{.name = std::move(name)} {}

  LogNews consume_whole(std::string_view& bytes) override {
    const std::string_view lines = consume_whole_lines(bytes);
    read_event_lines(lines, file_, [&](const JsonValue& event) { collector_.add(event); });
    return lines.empty() ? LogNews::kNone : LogNews::kSteps;
  }

  void add_to(LogContents& contents) const override {
    ProcessEvents events = EventCollector(collector_).take();
    events.file = file_;
    contents.parts[std::string(folder_of(file_.name))].processes.push_back(std::move(events));
  }

  void add_owner(std::optional<std::int64_t> pid, Compile& compile) const override {
    if (pid != file_.pid) {
      return;
    }
    for (const SeenCompile& seen : collector_.compiles()) {
      compile.owner_type = seen.id.frame == compile.id.frame ? seen.owner_type : compile.owner_type;
    }
  }

 private:
  EventFile file_;
  EventCollector collector_;
};

}  // namespace

std::unique_ptr<GrowingLog> make_growing_recording(const std::string& name) {
  return std::make_unique<GrowingRecording>(name);
}

}  // namespace compilescope
