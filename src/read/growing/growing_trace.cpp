#include <algorithm>
#include <utility>

#include "read/growing/growing_log.h"
#include "read/growing/phase_tracker.h"
#include "read/trace/log_builder.h"
#include "read/trace/record_parser.h"

namespace compilescope {
namespace {

constexpr std::size_t kScanBytes = std::size_t{32} << 10U;

// Only the next record shows that a text has ended. The parser can tell whether JSON has.
bool may_be_whole(const TraceRecord& last) {
  return last.payload.empty() || last.payload.starts_with("\t{") || last.payload.starts_with("\t[");
}

bool tells_of_compile(const trace::Event& event) {
  return std::holds_alternative<std::unique_ptr<trace::Metrics>>(event.data) ||
         std::holds_alternative<trace::RecompileReasons>(event.data);
}

class GrowingTrace final : public GrowingLog {
 public:
  explicit GrowingTrace(const std::string& name) : name_(name), log_(name) {}

  LogNews consume_whole(std::string_view& bytes) override {
    trace::Part part;
    const std::string_view lines = bytes.substr(0, bytes.rfind('\n') + 1);
    MemoryStream stream(lines);
    std::uint64_t taken = lines.size();
    RecordScanner(kScanBytes).scan(stream, {}, name_, [&](TraceRecord record) {
      const std::uint64_t offset = std::exchange(record.offset, offset_ + record.offset);
      if ((record.is_last && !may_be_whole(record)) || !read_record(record, part)) {
        taken = offset;
      }
    });
    bytes.remove_prefix(taken);
    offset_ += taken;
    const bool has_news = std::ranges::any_of(part.events, tells_of_compile);
    log_.add(std::move(part));
    return has_news ? LogNews::kCompiles : LogNews::kNone;
  }

  void add_to(LogContents& contents) const override {
    trace::LogBuilder(log_).finish(contents.traced);
  }

  void add_writers(std::vector<TraceWriter>& writers) const override {
    phases_.add_writers(writers);
  }

 private:
  // False if the record is cut short.
  bool read_record(const TraceRecord& record, trace::Part& part) {
    const std::size_t known = part.events.size();
    parser_.parse(record, part);
    if (std::exchange(part.cut_at, std::nullopt)) {
      return false;
    }
    for (std::size_t index = known; index < part.events.size(); ++index) {
      phases_.note(part.events[index]);
    }
    if (const std::optional<RecordPrefix> prefix = parse_record_prefix(record.line);
        prefix && prefix->envelope.starts_with(R"({"chromium_event")")) {
      phases_.note_chromium_event(*prefix, record.payload);
    }
    return true;
  }

  std::string name_;
  std::uint64_t offset_ = 0;
  trace::RecordParser parser_{nullptr};
  trace::LogBuilder log_;
  PhaseTracker phases_;
};

}  // namespace

std::unique_ptr<GrowingLog> make_growing_trace(const std::string& name) {
  return std::make_unique<GrowingTrace>(name);
}

}  // namespace compilescope
