#include "read/console/reader.h"

#include <fmt/format.h>

#include <iterator>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/strings.h"
#include "base/wording.h"
#include "input/encoding.h"
#include "input/limits.h"
#include "input/line_blocks.h"
#include "read/console/assembler.h"
#include "read/console/join.h"
#include "read/console/keywords.h"
#include "read/console/processes.h"

namespace compilescope {
namespace {

class ConsoleReader final : public FormatReader {
 public:
  explicit ConsoleReader(const ReadOptions& options) : options_(options) {}

  bool recognises(const Source& source) const override {
    // Data files quote messages too, and can be very large.
    const std::string_view start = trim_start(source.head);
    const bool is_json = contains(base_name(source.name), ".json") && !source.is_named &&
                         (start.starts_with('{') || start.starts_with("[\n") ||
                          start.starts_with("[{") || start.starts_with("[\""));
    return !is_json &&
           (!looks_binary(source.head) || find_keyword(source.head) != std::string_view::npos);
  }

  void add(Source& source) override {
    std::vector<Event> events;
    MessageAssembler assembler([&](const Message& message) {
      if (std::optional<Event> event = read_event(message, pool_)) {
        count_message(source.name);
        events.push_back(std::move(*event));
      }
    });
    LineBlocks blocks(source.stream, options_.block_bytes);
    for (std::string_view lines = blocks.next(); !lines.empty(); lines = blocks.next()) {
      assembler.add_lines(lines, blocks.offset());
    }
    assembler.finish();
    if (!events.empty() || source.is_named) {
      note_losses(source.name, assembler, blocks);
    }
    processes_.add_log(source.name, std::move(events));
  }

  void finish(Run& run) override {
    join_console(processes_.take(), run.processes);
    std::ranges::move(warnings_, std::back_inserter(run.warnings));
  }

 private:
  void count_message(const std::string& file) {
    if (++messages_ > kMaxConsoleMessages) {
      throw Error(fmt::format("{}: the console logs hold more than the limit of {} messages", file,
                              kMaxConsoleMessages),
                  "Report on the start of the log, or on fewer ranks.");
    }
  }

  void note_losses(const std::string& file, const MessageAssembler& assembler,
                   const LineBlocks& blocks) {
    if (assembler.cut_offset()) {
      warnings_.push_back(
          {WarningKind::kDamaged,
           "the log ends in the middle of a line, so its last message may be cut short", file,
           assembler.cut_offset()});
    }
    if (blocks.overlong_lines() > 0) {
      warnings_.push_back(
          {WarningKind::kDamaged,
           fmt::format("left out {} longer than the limit of {}",
                       counted(blocks.overlong_lines(), "line"), format_bytes(kMaxLineBytes)),
           file, blocks.first_overlong_offset(), blocks.overlong_lines()});
    }
    if (assembler.is_deduplicated()) {
      warnings_.push_back({WarningKind::kDamaged,
                           "Ray dropped similar lines, so counts are lower bounds; set "
                           "RAY_DEDUP_LOGS=0 to keep them",
                           file});
    }
  }

  const ReadOptions& options_;
  std::size_t messages_ = 0;
  TextPool pool_;
  ConsoleProcesses processes_;
  std::vector<Warning> warnings_;
};

}  // namespace

std::unique_ptr<FormatReader> make_console_reader(const ReadOptions& options) {
  return std::make_unique<ConsoleReader>(options);
}

}  // namespace compilescope
