#include "read/trace/reader.h"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <map>
#include <tuple>

#include "base/parallel.h"
#include "base/strings.h"
#include "input/file.h"
#include "read/trace/log_builder.h"
#include "read/trace/record_parser.h"

namespace compilescope {
namespace {

namespace fs = std::filesystem;
using trace::LogBuilder;
using trace::Part;

// A stream's events are put together this often, so that they do not pile up.
constexpr std::size_t kEventsInPart = 4096;

std::optional<RecordPrefix> first_record(std::string_view head) {
  while (!head.empty()) {
    const std::optional<RecordPrefix> prefix = parse_record_prefix(consume_line(head));
    if (prefix && prefix->envelope.starts_with("{\"")) {
      return prefix;
    }
  }
  return std::nullopt;
}

struct LogFile {
  std::string name;
  fs::path path;
  std::uint64_t size = 0;
  std::optional<std::int64_t> pid;
  std::string first_date;
  // Torch 2.5 opens a second file when logging is set up again, and goes on with the same ids.
  bool may_continue_another = false;

  auto process_key() const { return std::tuple(path.parent_path(), pid); }

  // Containers give the processes of different ranks the same pid.
  bool continues(const LogFile& earlier) const {
    const std::optional<int> earlier_rank = trace::rank_in_name(earlier.name);
    return may_continue_another && process_key() == earlier.process_key() &&
           (!earlier_rank || earlier_rank == trace::rank_in_name(name));
  }
};

struct Task {
  const LogFile* file = nullptr;
  ByteRange range;
};

struct Worker {
  explicit Worker(const ReadOptions& options)
      : scanner(options.block_bytes), parser(options.store) {}

  RecordScanner scanner;
  trace::RecordParser parser;
};

class TraceReader final : public FormatReader {
 public:
  explicit TraceReader(const ReadOptions& options) : options_(options) {
    workers_.emplace_back(options);
  }

  bool recognises(const Source& source) const override {
    return first_record(source.head).has_value();
  }

  void add(Source& source) override {
    const std::optional<RecordPrefix> first = first_record(source.head);
    if (!source.plain_file || !first) {
      read_stream(source);
      return;
    }
    const bool starts_afresh =
        contains(source.head, "\", 0]}") || !contains(source.head, "\"dynamo_start\"");
    files_.push_back({source.name, *source.plain_file, fs::file_size(*source.plain_file),
                      first->pid, std::string(first->date), !starts_afresh});
  }

  void finish(Run& run) override {
    read_files();
    std::ranges::move(read_.processes, std::back_inserter(run.processes));
    std::ranges::move(read_.warnings, std::back_inserter(run.warnings));
    for (const auto& [kind, count] : read_.unknown_records) {
      run.unknown_records[kind] += count;
    }
  }

 private:
  void read_stream(Source& source) {
    Worker& worker = workers_.front();
    LogBuilder log(source.name);
    Part part;
    worker.scanner.scan(source.stream, {}, source.name, [&](const TraceRecord& record) {
      worker.parser.parse(record, part);
      if (part.events.size() >= kEventsInPart) {
        log.add(std::exchange(part, {}));
      }
    });
    log.add(std::move(part));
    std::move(log).finish(read_);
  }

  // Files of one process become neighbours, in the order written.
  std::vector<Task> plan_tasks() {
    std::ranges::stable_sort(files_, {}, [](const LogFile& file) {
      return std::tuple(file.process_key(), file.may_continue_another,
                        std::string_view(file.first_date));
    });
    std::vector<Task> tasks;
    for (const LogFile& file : files_) {
      for (std::uint64_t begin = 0; begin == 0 || begin < file.size; begin += options_.part_bytes) {
        tasks.push_back({&file, {begin, begin + options_.part_bytes}});
      }
      tasks.back().range.end = ByteRange().end;  // The job may still be writing.
    }
    return tasks;
  }

  void read_files() {
    const std::vector<Task> tasks = plan_tasks();
    const auto threads =
        static_cast<unsigned>(std::min<std::size_t>(thread_count(options_.threads), tasks.size()));
    while (workers_.size() < threads) {
      workers_.emplace_back(options_);
    }
    for (const LogFile& file : files_) {
      bytes_in_all_ += file.size;
    }
    std::vector<Part> parts(tasks.size());
    const auto read_part = [&](std::size_t index, unsigned thread) {
      const Task& task = tasks[index];
      Worker& worker = workers_[thread];
      FileStream stream(task.file->path, task.range.first_byte_needed());
      worker.scanner.scan(stream, task.range, task.file->name, [&](const TraceRecord& record) {
        worker.parser.parse(record, parts[index]);
      });
    };
    for_each_in_order(tasks.size(), threads, read_part,
                      [&](std::size_t index) { collect(tasks[index], std::move(parts[index])); });
    close_log();
  }

  void collect(const Task& task, Part part) {
    const LogFile& file = *task.file;
    if (task.range.begin == 0) {
      if (log_ && file.continues(*last_file_)) {
        log_->continue_in(file.name);
      } else {
        close_log();
        log_.emplace(file.name);
      }
      last_file_ = &file;
    }
    if (log_) {
      log_->add(std::move(part));
    }
    bytes_read_ += std::min(task.range.end, file.size) - task.range.begin;
    if (options_.on_progress) {
      options_.on_progress(bytes_read_, bytes_in_all_);
    }
  }

  void close_log() {
    if (log_) {
      std::move(*log_).finish(read_);
      log_.reset();
    }
  }

  const ReadOptions& options_;
  std::deque<Worker> workers_;
  std::vector<LogFile> files_;
  std::optional<LogBuilder> log_;
  const LogFile* last_file_ = nullptr;
  std::uint64_t bytes_read_ = 0;
  std::uint64_t bytes_in_all_ = 0;
  Run read_;
};

}  // namespace

std::unique_ptr<FormatReader> make_trace_reader(const ReadOptions& options) {
  return std::make_unique<TraceReader>(options);
}

}  // namespace compilescope
