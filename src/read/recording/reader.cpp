#include "read/recording/reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "base/containers.h"
#include "base/strings.h"
#include "input/file.h"
#include "read/recording/gaps.h"
#include "read/recording/manifest.h"
#include "read/recording/process_events.h"

namespace compilescope {
namespace {

constexpr std::size_t kLongestManifest = std::size_t{16} << 20U;

// Nodes that write into one folder may have the same process ids, but not the same ranks.
bool is_same_process(const Process& process, const EventFile& file) {
  const std::string_view folder = folder_of(file.name);
  return !process.recording && process.pid == file.pid &&
         (!process.rank || !file.rank || process.rank == file.rank) &&
         std::ranges::any_of(process.files,
                             [&](const std::string& name) { return folder_of(name) == folder; });
}

Process* process_for(const ProcessEvents& events, Run& run) {
  for (Process& process : run.processes) {
    if (is_same_process(process, events.file)) {
      return &process;
    }
  }
  if (events.recording.steps.empty() && !events.requested_compile && events.compiles.empty() &&
      events.precompiled_graphs == 0) {
    return nullptr;
  }
  // The recorder was there to see every compile, so no trace means that there was none.
  return &run.processes.emplace_back(
      Process{.pid = events.file.pid, .has_trace = events.compiles.empty()});
}

bool is_eager(const RecordedPart& part) {
  return part.manifest && part.manifest->role == Role::kEager;
}

std::vector<double> eager_steps_beside(const std::string& folder, const RecordedParts& parts) {
  std::vector<double> slowest;
  for (const auto& [other, part] : parts) {
    if (!is_eager(part) || folder_of(other) != folder_of(folder)) {
      continue;
    }
    for (const ProcessEvents& process : part.processes) {
      const std::vector<Step>& steps = process.recording.steps;
      slowest.resize(std::max(slowest.size(), steps.size()));
      for (std::size_t i = 0; i < steps.size(); ++i) {
        slowest[i] = std::max(slowest[i], steps[i].seconds);
      }
    }
  }
  return slowest;
}

void add_process(ProcessEvents& events, bool has_job_failed, Run& run) {
  Process* process = process_for(events, run);
  if (process == nullptr) {
    return;
  }
  add_once(process->files, events.file.name);
  if (!process->rank) {
    process->rank = events.file.rank;
  }
  if (process->torch_version.empty()) {
    process->torch_version = events.torch_version;
  }
  if (events.cache_site || events.precompiled_graphs > 0) {
    CacheSite site = events.cache_site.value_or(CacheSite());
    site.precompiled_graphs = events.precompiled_graphs;
    process->cache_site = std::make_shared<const CacheSite>(std::move(site));
  }
  join_compiles(events, has_job_failed, process->compiles);
  join_uncaught_exception(events, *process);
  process->recording = std::make_shared<const ProcessRecording>(std::move(events.recording));
}

class RecordingReader final : public FormatReader {
 public:
  bool recognises(const Source& source) const override {
    return is_manifest(source.head) || is_event_file(source.head);
  }

  void add(Source& source) override {
    if (is_event_file(source.head)) {
      if (channel_of(source.head) == kRecorderChannel) {  // Other channels have their own readers.
        parts_[std::string(folder_of(source.name))].processes.push_back(
            read_process_events(source));
      }
    } else if (auto manifest =
                   parse_manifest(read_rest(source.stream, kLongestManifest), source.name)) {
      parts_[std::string(folder_of(source.name))].manifest = std::move(manifest);
    } else {
      warnings_.push_back({WarningKind::kDamaged,
                           "This manifest is damaged, so the job's command and status are unknown.",
                           source.name});
    }
  }

  void finish(Run& run) override {
    run.warnings.insert(run.warnings.end(), warnings_.begin(), warnings_.end());
    join_recording(std::move(parts_), run);
  }

 private:
  RecordedParts parts_;
  std::vector<Warning> warnings_;
};

}  // namespace

void join_recording(RecordedParts parts, Run& run) {
  for (auto& [folder, part] : parts) {
    if (is_eager(part)) {
      continue;
    }
    if (part.manifest) {
      part.manifest->job.eager_step_seconds = eager_steps_beside(folder, parts);
      add_job(std::make_shared<const Job>(part.manifest->job), run);
    }
    const bool has_failed = part.manifest && part.manifest->job.exit_status.value_or(0) != 0;
    warn_of_gaps(folder, part, run);
    for (ProcessEvents& events : part.processes) {
      add_process(events, has_failed, run);
    }
  }
}

std::unique_ptr<FormatReader> make_recording_reader() {
  return std::make_unique<RecordingReader>();
}

}  // namespace compilescope
