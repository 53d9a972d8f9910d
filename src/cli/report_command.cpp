#include <algorithm>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/labelled_runs.h"
#include "cli/reporting.h"
#include "render/markdown.h"

namespace compilescope {
namespace {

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
                    {"--all", "", "Show every finding, remedy and table", &render_.show_all}},
        .examples = {"TORCH_TRACE=logs python train.py && compilescope report logs",
                     "python train.py 2>&1 | compilescope -",
                     "compilescope report logs --source ~/project --all",
                     "compilescope report logs --format json -o report.json"}};
    add_evidence_options(spec, evidence_);
    return spec;
  }

  int run() override {
    if (has_labels(paths_)) {
      write_side_by_side();
      return kExitDone;
    }
    const Report report = report_on(paths_, evidence_);
    refuse_to_replace_evidence(output_, paths_, report.run);
    write_report(report, chosen_format(), output_, render_);
    return kExitDone;
  }

 private:
  std::string_view chosen_format() const {
    if (format_) {
      return *format_;
    }
    const auto implied = std::ranges::find_if(all_formats(), [&](const Format& format) {
      return output_ && output_->ends_with(format.extension);
    });
    return (implied != all_formats().end() ? *implied : all_formats().front()).name;
  }

  void write_side_by_side() const {
    if (chosen_format() != "markdown") {
      throw Error("only Markdown shows labelled runs side by side",
                  "Add --format markdown, or leave out the labels to merge the paths.");
    }
    const std::string page = markdown_report(read_labelled_runs(paths_, evidence_, output_));
    Output output(output_);
    output.write(page);
    output.commit();
  }

  std::vector<std::string> paths_;
  std::optional<std::string> format_;
  std::optional<std::string> output_;
  RenderOptions render_;
  EvidenceOptions evidence_;
};

}  // namespace

std::unique_ptr<Command> make_report_command() {
  return std::make_unique<ReportCommand>();
}

}  // namespace compilescope
