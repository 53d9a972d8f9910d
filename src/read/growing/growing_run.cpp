#include "read/growing/growing_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "base/strings.h"
#include "input/encoding.h"
#include "input/limits.h"
#include "read/console/join.h"
#include "read/console/reader.h"
#include "read/recording/attempts.h"
#include "read/runs.h"
#include "read/saved/reader.h"
#include "read/trace/reader.h"
#include "read/unrelated.h"

namespace compilescope {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kRecognisedBytes = std::size_t{64} << 10U;
// A writer that is faster than we are must not keep the other files waiting.
constexpr int kMostPiecesAtOnce = 4096;
// No job accumulates more batches than this, so the optimizer that it made is not in use.
constexpr int kMostProvisionalSteps = 1000;

void drop_provisional_steps(RecordedParts& parts) {
  for (auto& [folder, part] : parts) {
    for (ProcessEvents& process : part.processes) {
      std::vector<Step>& steps = process.recording.steps;
      if (process.are_steps_provisional && !process.has_exited &&
          count_steps(steps) <= kMostProvisionalSteps) {
        steps.clear();
      }
    }
  }
}

void place_in_current_step(Process& process) {
  for (Compile& compile : process.compiles) {
    if (process.recording && !compile.step) {
      compile.step = count_steps(process.recording->steps);
    }
  }
}

}  // namespace

LogNews GrowingRun::read_new() {
  find_files();
  LogNews news = LogNews::kNone;
  for (auto entry = files_.begin(); entry != files_.end();) {
    news = std::max(news, read_file_on(entry->first, entry->second));
    entry = entry->second.is_ignored ? files_.erase(entry) : std::next(entry);
  }
  return news;
}

void GrowingRun::find_files() {
  std::error_code absent;
  if (!folder_ && files_.empty()) {
    if (path_ != "-" && fs::is_directory(path_, absent)) {
      folder_.emplace(latest_attempt(path_).value_or(path_), is_unrelated_path);
    } else if (path_ == "-" || fs::exists(path_, absent)) {
      files_.try_emplace(path_.string(), path_, true);
    }
  }
  for (const fs::path& file : folder_ ? folder_->take_new_files() : std::vector<fs::path>()) {
    if (file.filename() != kManifestName) {
      files_.try_emplace(file.string(), file, false);
    } else if (manifest_in(file.parent_path())) {  // It is replaced whole, and so read whole.
      parts_.push_back(file.parent_path());
    }
  }
}

LogNews GrowingRun::read_file_on(const std::string& name, Followed& followed) {
  LogNews news = LogNews::kNone;
  for (int pieces = 0; pieces < kMostPiecesAtOnce && !followed.is_ignored; ++pieces) {
    GrowingFile::Piece piece;
    try {
      piece = followed.file.read(buffer_);
    } catch (const Error& error) {
      if (!folder_) {
        throw;
      }
      warnings_.push_back({WarningKind::kDamaged, error.what(), "", 0});
      followed.is_ignored = true;
      return LogNews::kCompiles;
    }
    if (piece.starts_over || followed.unread.size() > kMaxLineBytes) {
      followed.unread.clear();
    }
    if (piece.bytes.empty()) {
      break;
    }
    bytes_read_ += piece.bytes.size();
    followed.unread += piece.bytes;
    if (!followed.log) {
      recognise(name, followed);
    }
    if (followed.log) {
      std::string_view rest = followed.unread;
      news = std::max(news, followed.log->consume_whole(rest));
      followed.unread = std::string(rest);
      followed.unread.shrink_to_fit();
    }
  }
  return news;
}

void GrowingRun::recognise(const std::string& name, Followed& followed) const {
  const std::string_view head = std::string_view(followed.unread).substr(0, kRecognisedBytes);
  if (!contains(head, "\n") && head.size() < kRecognisedBytes && !looks_binary(head)) {
    return;
  }
  MemoryStream stream(head);
  const Source source{name, head, stream, std::nullopt, !folder_};
  const ReadOptions options;
  if (is_event_file(head)) {
    followed.log = channel_of(head) == kRecorderChannel ? make_growing_recording(name) : nullptr;
  } else if (looks_binary(head) || make_saved_reader()->recognises(source)) {
    followed.log = nullptr;
  } else if (make_trace_reader(options)->recognises(source) ||
             base_name(name).starts_with("dedicated_log")) {
    followed.log = make_growing_trace(name);
  } else if (make_console_reader(options)->recognises(source)) {
    followed.log = make_growing_console(name);
  }
  followed.is_ignored = !followed.log;
  if (followed.is_ignored && !folder_) {
    throw Error(fmt::format("cannot follow {}: it is not a log in plain text", name),
                "For an archive or a saved report, use: compilescope report PATH");
  }
}

Run GrowingRun::snapshot(bool is_running) const {
  LogContents contents{.traced = {.warnings = warnings_}};
  for (const auto& [name, followed] : files_) {
    if (followed.log) {
      followed.log->add_to(contents);
    }
  }
  for (const fs::path& part : parts_) {
    contents.parts[part.string()].manifest = manifest_in(part);
  }
  if (is_running) {
    drop_provisional_steps(contents.parts);
  }
  Run& run = contents.traced;
  drop_copies(run);
  join_console(contents.consoles.take(), run.processes);
  join_recording(std::move(contents.parts), run);
  choose_run({}, run);
  sort_processes(run.processes);
  if (is_running) {
    std::ranges::for_each(run.processes, place_in_current_step);
  }
  return std::move(run);
}

std::optional<Activity> GrowingRun::activity() const {
  std::vector<TraceWriter> writers;
  for (const auto& [name, followed] : files_) {
    if (followed.log) {
      followed.log->add_writers(writers);
    }
  }
  std::map<std::optional<int>, double> latest_starts;
  for (const TraceWriter& writer : writers) {
    latest_starts[writer.rank] = std::max(latest_starts[writer.rank], writer.first_time);
  }
  // One that has been silent since its rank started again was killed in that compile.
  std::erase_if(writers, [&](const TraceWriter& writer) {
    return !writer.activity || writer.last_time < latest_starts[writer.rank];
  });
  const auto oldest = std::ranges::min_element(
      writers, {}, [](const TraceWriter& writer) { return writer.activity->start; });
  if (oldest == writers.end()) {
    return std::nullopt;
  }
  oldest->activity->others = static_cast<int>(writers.size()) - 1;
  for (const auto& [name, followed] : files_) {
    if (followed.log) {
      followed.log->add_owner(oldest->pid, oldest->activity->compile);
    }
  }
  return std::move(oldest->activity);
}

std::vector<fs::path> GrowingRun::logs() const {
  std::vector<fs::path> names;
  for (const auto& [name, followed] : files_) {
    if (followed.log) {
      names.emplace_back(name);
    }
  }
  return names;
}

bool GrowingRun::is_pipe() const {
  return !folder_ && !files_.empty() && files_.begin()->second.file.is_pipe();
}

bool GrowingRun::is_closed_pipe() const {
  return is_pipe() && files_.begin()->second.file.is_closed_pipe();
}

}  // namespace compilescope
