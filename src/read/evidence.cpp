#include "read/evidence.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/strings.h"
#include "base/utf8.h"
#include "base/wording.h"
#include "input/encoding.h"
#include "input/peek_stream.h"
#include "input/unpack.h"
#include "input/walk.h"
#include "model/recording.h"
#include "read/console/collectors.h"
#include "read/console/reader.h"
#include "read/profile/reader.h"
#include "read/recording/attempts.h"
#include "read/recording/manifest.h"
#include "read/recording/reader.h"
#include "read/runs.h"
#include "read/saved/reader.h"
#include "read/trace/reader.h"
#include "read/unrelated.h"

namespace compilescope {
namespace {

constexpr int kMostCollectors = 4;

constexpr std::string_view kHowToRecord =
    "Record a job with: compilescope run -- python train.py\n"
    "Or run it with TORCH_TRACE=logs, or with TORCH_LOGS=graph_breaks,recompiles and keep stderr.\n"
    "A console log shows nothing for a job that compiled without a break or a recompile.";

// A trace that has lost its start, inside a payload that is longer than the head.
bool is_headless_trace(const Source& source) {
  return base_name(source.name).starts_with("dedicated_log") && !source.head.empty() &&
         !contains(source.head, "] {") && !looks_binary(source.head);
}

void drop_repeated_warnings(std::vector<Warning>& warnings) {
  std::set<std::string> seen;
  std::erase_if(warnings, [&](const Warning& warning) {
    return !seen.insert(describe_warning(warning)).second;
  });
}

// Gives each source to the reader of its format, and puts the readers' results together.
class EvidenceReader {
 public:
  explicit EvidenceReader(const ReadOptions& options)
      : options_(options),
        trace_(make_trace_reader(options)),
        console_(make_console_reader(options)),
        recording_(make_recording_reader()),
        profile_(make_profile_reader(options)),
        saved_(make_saved_reader()) {}

  SourceVisitor visitor() {
    return {.on_source =
                [this](Source& source) {
                  ++files_;
                  filled_files_ += trim(source.head).empty() ? 0 : 1;
                  dispatch(source, 0);
                },
            .on_problem =
                [this](const InputProblem& problem) {
                  run_.warnings.push_back(
                      {problem.loses_data ? WarningKind::kDamaged : WarningKind::kSkipped,
                       problem.message, problem.file, problem.offset});
                },
            .is_unrelated = is_unrelated_path,
            .on_progress = options_.on_progress};
  }

  Run finish(std::string_view inputs) {
    trace_->finish(run_);
    drop_copies(run_);
    console_->finish(run_);
    recording_->finish(run_);
    profile_->finish(run_);
    saved_->finish(run_);
    drop_copies(run_);
    if (run_.processes.empty() && !run_.job) {
      refuse(inputs);
    }
    const std::size_t processes = run_.processes.size();
    choose_run(options_.run, run_);
    if (run_.processes.size() < processes) {
      choose_job();
    }
    sort_processes(run_.processes);
    if (std::ranges::any_of(run_.processes, [](const Process& process) {
          return process.has_console && !process.has_trace;
        })) {
      run_.warnings.push_back(
          {WarningKind::kMissing,
           "a console log holds no compile times or inputs; to get them, record "
           "the job with: compilescope run -- python train.py"});
    }
    drop_repeated_warnings(run_.warnings);
    return std::move(run_);
  }

 private:
  // NOLINTNEXTLINE(misc-no-recursion): kMostCollectors bounds it.
  void dispatch(Source& source, int collectors) {
    FormatReader* const reader = reader_for(source);
    const std::unique_ptr<ByteStream> undone =
        collectors < kMostCollectors ? undo_collector(source, reader) : nullptr;
    if (undone) {
      PeekStream lines(*undone);
      Source inner{source.name, lines.head(), lines, std::nullopt, source.is_named};
      dispatch(inner, collectors + 1);
    } else if (reader != nullptr) {
      note_job(source);
      reader->add(source);
    }
  }

  FormatReader* reader_for(const Source& source) const {
    for (FormatReader* reader :
         {recording_.get(), saved_.get(), profile_.get(), trace_.get(), console_.get()}) {
      if (reader->recognises(source) || (reader == trace_.get() && is_headless_trace(source))) {
        return reader;
      }
    }
    return nullptr;
  }

  // Collectors wrap logs, in ways that can hide them from their readers.
  std::unique_ptr<ByteStream> undo_collector(Source& source, const FormatReader* reader) const {
    const bool is_console = reader == console_.get();
    const bool is_unknown = is_console || reader == nullptr;
    std::unique_ptr<ByteStream> undone = is_unknown ? open_enveloped_lines(source) : nullptr;
    if (!undone && (is_unknown || reader == trace_.get())) {
      undone = open_prefixed_trace(source);
    }
    if (!undone && reader == trace_.get()) {
      undone = open_untabbed_trace(source);
    }
    if (!undone && is_console) {
      undone = open_numbered_lines(source);
    }
    return !undone && is_console ? open_copied_text(source) : std::move(undone);
  }

  void note_job(const Source& source) {
    if (is_manifest(source.head)) {
      if (std::optional<Manifest> manifest = parse_manifest(source.head, source.name)) {
        jobs_.emplace(folder_of(source.name),
                      std::make_shared<const Job>(std::move(manifest->job)));
      }
    }
  }

  // The job that the readers settled on may be that of a run which was left out.
  void choose_job() {
    run_.job = nullptr;
    for (const Process& process : run_.processes) {
      const auto job =
          jobs_.find(folder_of(process.files.empty() ? std::string_view() : process.files.front()));
      if (job != jobs_.end()) {
        add_job(job->second, run_);
      }
    }
  }

  [[noreturn]] void refuse(std::string_view inputs) const {
    if (!run_.warnings.empty()) {
      throw Error(fmt::format("no usable torch.compile log in {}: {}", inputs,
                              describe_warning(run_.warnings.front())),
                  std::string(kHowToRecord));
    }
    std::string cause = "it holds no trace, saved report, or message of torch.compile";
    if (filled_files_ == 0) {
      cause = files_ == 0 ? "it holds no log files" : "it is empty";
    }
    throw Error(fmt::format("no torch.compile log in {}: {}", inputs, cause),
                std::string(kHowToRecord));
  }

  const ReadOptions& options_;
  std::unique_ptr<FormatReader> trace_;
  std::unique_ptr<FormatReader> console_;
  std::unique_ptr<FormatReader> recording_;
  std::unique_ptr<FormatReader> profile_;
  std::unique_ptr<FormatReader> saved_;
  std::map<std::string, std::shared_ptr<const Job>, std::less<>> jobs_;
  std::size_t files_ = 0;
  std::size_t filled_files_ = 0;
  Run run_;
};

}  // namespace

Run read_evidence(const std::vector<std::string>& paths, const ReadOptions& options) {
  EvidenceReader reader(options);
  std::vector<std::string> names = paths;
  std::vector<Warning> notes;
  for (std::string& name : names) {
    if (const auto attempt = latest_attempt(name)) {
      notes.push_back({WarningKind::kNote,
                       fmt::format("the job was requeued, and this is its latest attempt, {}; the "
                                   "first is in the part-* folders",
                                   attempt->filename().string()),
                       std::exchange(name, attempt->string())});
    }
  }
  walk_paths(names, reader.visitor());
  std::ranges::replace(names, "-", "standard input");
  Run run = reader.finish(list_in_words(names));
  run.warnings.insert(run.warnings.end(), notes.begin(), notes.end());
  return run;
}

Run read_evidence_in_memory(const std::vector<NamedBytes>& files, const ReadOptions& options) {
  EvidenceReader reader(options);
  const SourceVisitor visitor = reader.visitor();
  for (const NamedBytes& file : files) {
    MemoryStream stream(file.bytes);
    unpack(stream, {.name = file.name, .is_named = true}, visitor);
  }
  return reader.finish("memory");
}

std::string describe_warning(const Warning& warning) {
  if (warning.file.empty()) {
    return warning.message;
  }
  const std::string byte = warning.offset ? fmt::format(", byte {}", *warning.offset) : "";
  return fmt::format("{}{}: {}", printable(warning.file), byte, warning.message);
}

}  // namespace compilescope
