#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "base/error.h"
#include "cli/browser.h"
#include "cli/commands.h"
#include "cli/labelled_runs.h"
#include "cli/messages.h"
#include "cli/reporting.h"
#include "job/run_folder.h"
#include "read/artifacts/store.h"
#include "read/profile/compile_events.h"
#include "render/markdown.h"
#include "rules/redact/redact.h"

namespace compilescope {
namespace {

constexpr std::string_view kReportNotes = R"(
What is read:
  A file's format is told from its content. UTF-16, UTF-32, CRLF and stray bytes are fine, and so
  is any prefix that differs from line to line only in its numbers. Folders are searched to any
  depth, through links. Source code, web pages, checkpoints, .git, site-packages and JSON data are
  passed over unless you name them. An unreadable file is an error if you named it, else a warning.
  Where a trace's file name and its records disagree on the rank, the name wins. Byte offsets in
  warnings count unpacked UTF-8 text, without any envelope or trace prefix.

Limits:
  A line or a trace record       64 MB; a console's longer line is left out as damage
  A console message              1 MB; the rest is ignored
  Console messages in all        2 million
  A JSON report                  1 GB; one that is cut is left out
  JSON depth                     200
  Nested archives, compression   8 layers
  One file, unpacked             1 GB, or 5,000 times its size if that is more
  A zstd window                  128 MB
  For HTML, artifacts past the first 8 MB wait in $TMPDIR, and may take as much room as the logs.
)";

class ReportCommand final : public Command {
 public:
  CommandSpec spec() override {
    std::vector<std::string> formats;
    for (const Format& format : all_formats()) {
      formats.emplace_back(format.name);
    }
    CommandSpec spec{
        .name = "report",
        .summary = "Diagnose logs that you already have",
        .options = {{.names = "PATH",
                     .help = "Logs, folders, archives or saved reports; - reads standard input",
                     .target = &paths_,
                     .is_required = true},
                    {"-f,--format", "FORMAT", "By default text, or what the name of FILE implies",
                     &format_, formats},
                    {"-o,--output", "FILE", "Write to a file instead of standard output", &output_},
                    {"--all", "", "Show every finding, fix and table", &render_.show_all},
                    {"--open", "", "Write the HTML report and open it in a browser", &opens_},
                    {"--redact", "", "Leave out source, graphs, strings, paths and your names",
                     &render_.is_redacted},
                    {"--redact-key", "FILE", "With --redact, write what each pseudonym stands for",
                     &key_file_},
                    {.names = "--artifact-limit",
                     .value_name = "MB",
                     .help =
                         fmt::format("The most that artifacts add to an HTML report (default: {})",
                                     kDefaultArtifactMegabytes),
                     .target = &artifact_megabytes_,
                     .minimum = 0}},
        .examples = {"TORCH_TRACE=logs python train.py && compilescope report logs",
                     "python train.py 2>&1 | compilescope -",
                     "compilescope report logs --source ~/project --all",
                     "compilescope report logs --open",
                     "compilescope report logs --redact -o shareable.html",
                     "compilescope report logs --format json -o report.json"},
        .notes = kReportNotes};
    add_evidence_options(spec, evidence_);
    return spec;
  }

  int run() override {
    const Format& format = chosen_format();
    refuse_conflicts(format);
    if (has_labels(paths_)) {
      write_side_by_side();
      return kExitDone;
    }
    const Report report = render_.is_redacted ? redacted_report() : full_report(format);
    // A page is of no use on a terminal.
    if (format.name == "html" && !output_ && (opens_ || Output().is_terminal())) {
      output_ = (make_output_folder(std::nullopt, "report") / "report.html").string();
      say(fmt::format("the report is {}", *output_));
    }
    write_report(report, format.name, output_, render_);
    if (opens_) {
      open_in_browser(output_.value_or(""));
    }
    return kExitDone;
  }

 private:
  // Of the extensions that the output's name has, the longest counts.
  const Format& chosen_format() const {
    const std::vector<Format>& formats = all_formats();
    const Format* implied = nullptr;
    for (const Format& format : formats) {
      if (output_ && output_->ends_with(format.extension) &&
          (implied == nullptr || format.extension.size() > implied->extension.size())) {
        implied = &format;
      }
    }
    if (!format_ && implied != nullptr) {
      return *implied;
    }
    const std::string name = format_.value_or(std::string(opens_ ? "html" : formats.front().name));
    return *std::ranges::find(formats, name, &Format::name);
  }

  void refuse_conflicts(const Format& format) const {
    if (opens_ && (format.name != "html" || output_ == "-")) {
      throw Error("--open needs an HTML file to open",
                  "Leave out --format and -o, or give -o a name that ends in .html.");
    }
    if (key_file_ && !render_.is_redacted) {
      throw Error("--redact-key goes with --redact", "Add --redact.");
    }
    const auto place = [](const std::string& path) {
      return path == "-"
                 ? path
                 : std::filesystem::weakly_canonical(std::filesystem::absolute(path)).string();
    };
    if (key_file_ && place(*key_file_) == place(output_.value_or("-"))) {
      throw Error("--redact-key would go where the report goes", "Give it a file of its own.");
    }
    if (has_labels(paths_) && format.name != "markdown") {
      throw Error("only Markdown shows labelled runs side by side",
                  "Add --format markdown, or leave out the labels to merge the paths.");
    }
    if (has_labels(paths_) && render_.is_redacted) {
      throw Error("--redact takes one run at a time",
                  "Save each with --redact --format json, and give those files the labels.");
    }
  }

  Report full_report(const Format& format) {
    RecordStore* store = nullptr;
    if (format.records == Records::kArtifacts) {
      store = &artifacts_;
      render_.artifacts = &artifacts_;
    } else if (format.records == Records::kCompileEvents) {
      store = &compile_events_;
      render_.compile_events = &compile_events_;
    }
    render_.source_roots = diagnose_options(evidence_).source_roots;
    render_.threads = static_cast<unsigned>(evidence_.threads.value_or(0));
    if (artifact_megabytes_) {
      render_.artifact_limit_bytes =
          static_cast<std::uint64_t>(std::min(*artifact_megabytes_, 1e9) * 1e6);
    }
    Report report = report_on(paths_, evidence_, store);
    refuse_to_replace_evidence(output_, paths_, report.run);
    return report;
  }

  Report redacted_report() const {
    const Run original = read_for_command(paths_, evidence_);
    refuse_to_replace_evidence(output_, paths_, original);
    refuse_to_replace_evidence(key_file_, paths_, original);
    RedactedRun redacted = redact_run(original);
    if (key_file_) {
      write_file(*key_file_, redacted.key);
    }
    return diagnose(std::move(redacted.run));
  }

  void write_side_by_side() const {
    const std::string page = markdown_report(read_labelled_runs(paths_, evidence_, output_));
    Output output(output_);
    output.write(page);
    output.commit();
  }

  std::vector<std::string> paths_;
  std::optional<std::string> format_;
  std::optional<std::string> output_;
  std::optional<std::string> key_file_;
  std::optional<double> artifact_megabytes_;
  bool opens_ = false;
  RenderOptions render_;
  EvidenceOptions evidence_;
  ArtifactStore artifacts_;
  CompileEvents compile_events_;
};

}  // namespace

std::unique_ptr<Command> make_report_command() {
  return std::make_unique<ReportCommand>();
}

}  // namespace compilescope
