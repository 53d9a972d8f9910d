#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/reporting.h"

namespace compilescope {
namespace {

namespace fs = std::filesystem;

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
    const Report report = report_on(paths_, evidence_);
    refuse_to_replace_evidence(report.run);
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

  void refuse_to_replace_evidence(const Run& run) const {
    if (!output_ || !fs::exists(*output_)) {
      return;
    }
    std::vector<std::string> inputs = paths_;
    for (const Process& process : run.processes) {
      inputs.insert(inputs.end(), process.files.begin(), process.files.end());
    }
    for (const std::string& input : inputs) {
      if (std::error_code ignored; fs::equivalent(input, *output_, ignored)) {
        throw Error(fmt::format("{} is also an input, and would be overwritten", *output_),
                    "Give -o another name.");
      }
    }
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
