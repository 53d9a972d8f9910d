#include "base/output.h"
#include "cli/commands.h"
#include "cli/reporting.h"
#include "compare/diff.h"
#include "render/diff_output.h"

namespace compilescope {
namespace {

class DiffCommand final : public Command {
 public:
  CommandSpec spec() override {
    CommandSpec spec{.name = "diff",
                     .summary = "Show what changed between two runs",
                     .options = {{.names = "OLD",
                                  .help = "Anything that report takes",
                                  .target = &old_path_,
                                  .is_required = true},
                                 {.names = "NEW",
                                  .help = "The run to compare with it",
                                  .target = &new_path_,
                                  .is_required = true},
                                 {.names = "-f,--format",
                                  .value_name = "FORMAT",
                                  .help = "What to write (default: text)",
                                  .target = &format_,
                                  .choices = {"text", "markdown", "json"}},
                                 {"-o,--output", "FILE", "Write to this file", &output_}},
                     .examples = {"compilescope diff before/ after/",
                                  "compilescope diff main.json branch.json --format markdown"}};
    add_evidence_options(spec, evidence_);
    return spec;
  }

  int run() override {
    Output output(output_);
    const Report before = report_on({old_path_}, evidence_);
    const Report after = report_on({new_path_}, evidence_);
    refuse_to_replace_evidence(output_, {old_path_}, before.run);
    refuse_to_replace_evidence(output_, {new_path_}, after.run);
    const Diff diff = diff_reports(before, after);
    if (format_ == "text") {
      output.write_text(diff_text(diff, detect_terminal_style(output.is_terminal())));
    } else {
      output.write(format_ == "json" ? diff_json(diff) : diff_markdown(diff));
    }
    output.commit();
    return kExitDone;
  }

 private:
  std::string old_path_;
  std::string new_path_;
  std::string format_ = "text";
  std::optional<std::string> output_;
  EvidenceOptions evidence_;
};

}  // namespace

std::unique_ptr<Command> make_diff_command() {
  return std::make_unique<DiffCommand>();
}

}  // namespace compilescope
