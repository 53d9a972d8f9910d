#include <fmt/format.h>

#include <cstdio>
#include <fstream>

#include "base/environment.h"
#include "base/error.h"
#include "base/output.h"
#include "base/wording.h"
#include "cli/commands.h"
#include "cli/labelled_runs.h"
#include "cli/messages.h"
#include "cli/reporting.h"
#include "compare/policy_file.h"
#include "render/check_output.h"
#include "render/sarif.h"

namespace compilescope {
namespace {

namespace fs = std::filesystem;

// A summary that cannot be written must not change the verdict.
void append_to_job_summary(const Verdict& verdict) {
  constexpr std::uintmax_t kMostSummaryBytes = 1U << 20U;  // Past this, GitHub drops all of it.
  constexpr std::uintmax_t kLeastUsefulBytes = 2000;
  const fs::path path = environment_value("GITHUB_STEP_SUMMARY");
  if (path.empty()) {
    return;
  }
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  const std::uintmax_t room = kMostSummaryBytes - std::min(error ? 0 : size, kMostSummaryBytes);
  if (room < kLeastUsefulBytes) {
    warn("the job summary is full, so the verdict is not added to it");
    return;
  }
  std::ofstream summary(path, std::ios::app);
  summary << '\n'
          << check_markdown(verdict, std::min<std::uintmax_t>(room - 1, kMostMarkdownBytes));
  if (!summary.flush()) {
    warn(fmt::format("cannot append to the job summary {}", path.string()));
  }
}

Option budget_option(std::string name, std::string help, std::optional<int>& target) {
  return {std::move(name), "N", std::move(help), &target, {}, 0};
}

class CheckCommand final : public Command {
 public:
  CommandSpec spec() override {
    CommandSpec spec{
        .name = "check",
        .summary = "Fail if a run has new graph breaks, fallbacks or recompiles",
        .options = {{.names = "PATH",
                     .help = "Anything that report takes; LABEL=PATH checks runs side by side",
                     .target = &paths_,
                     .is_required = true},
                    {"--baseline", "FILE", "Fail only on what is new or worse", &baseline_},
                    {"--update-baseline", "", "Store this run as the baseline", &updates_baseline_},
                    {.names = "-f,--format",
                     .value_name = "FORMAT",
                     .help = "What to write (default: text)",
                     .target = &format_,
                     .choices = {"text", "markdown", "json", "sarif"}},
                    {"-o,--output", "FILE", "Write to this file", &output_}},
        .examples = {"compilescope check logs/",
                     "compilescope check logs/ --baseline baseline.json --update-baseline",
                     "compilescope check logs/ --baseline baseline.json",
                     "compilescope check logs/ --max-break-sites 3 --late-after-step 5",
                     "compilescope check ZeRO-2=zero2/ ZeRO-3=zero3/ --format markdown"}};
    for (Option& option : policy_options()) {
      spec.options.push_back(std::move(option));
    }
    add_evidence_options(spec, evidence_);
    return spec;
  }

  int run() override {
    const Policy policy = chosen_policy();
    Output output(output_);
    const std::vector<LabelledReport> runs = read_labelled_runs(paths_, evidence_, output_);
    refuse_to_replace_evidence(output_, {policy.file, policy.baseline.value_or("")}, {});
    if (updates_baseline_) {
      store_baseline(runs, policy);
      return kExitDone;
    }
    const Verdict verdict = check(runs, policy);
    const Repository repository(fs::current_path(), diagnose_options(evidence_).source_roots);
    const bool writes_to_log = !output_ || output_ == "-";
    const std::string text = render(verdict, repository, output.is_terminal());
    const bool is_data = format_ != "text";
    is_data ? output.write(text) : output.write_text(text);
    output.commit();
    if (is_in_github_actions()) {
      append_to_job_summary(verdict);
      // The runner reads both streams, so these can keep out of the way of a format.
      std::fputs(check_annotations(verdict, repository).c_str(),
                 writes_to_log && is_data ? stderr : stdout);
    }
    return verdict.passed ? kExitDone : kExitCheckFailed;
  }

 private:
  std::vector<Option> policy_options() {
    return {
        budget_option("--max-break-sites", "Lines that may break the graph", budgets_.break_sites),
        budget_option("--max-recompiles", "Recompiles that a rank may have", budgets_.recompiles),
        budget_option("--late-after-step", "Recompiles after step N are late, and fail",
                      budgets_.late_after_step),
        budget_option("--max-late-recompiles", "Late recompiles to allow all the same",
                      budgets_.late_recompiles),
        budget_option("--max-eager-functions", "Functions that may run eagerly",
                      budgets_.eager_functions),
        budget_option("--max-cache-misses", "Compiles that the cache may fail to serve",
                      budgets_.cache_misses),
        {"--max-compile-seconds",
         "S",
         "Time that a rank may spend compiling",
         &budgets_.compile_seconds,
         {},
         0},
        {"--ignore-rule", "RULE", "Ignore this rule's findings", &ignored_rules_},
        {"--ignore-path", "GLOB", "Ignore the findings in this file or folder", &ignored_paths_},
        {"--ignore-id", "ID", "Ignore this finding", &ignored_ids_},
        {"--allow-stopped", "", "Judge a job that a signal stopped, such as a server",
         &allows_stopped_},
        {"--config", "FILE", "Settings to use instead of the nearest compilescope.toml", &config_},
        {"--no-config", "", "Read no settings file", &reads_no_config_},
        {"--ignores-only", "", "Take no baseline or budget from the settings file",
         &ignores_only_}};
  }

  Policy chosen_policy() const {
    Policy policy;
    if (!reads_no_config_) {
      policy = config_ ? load_policy(*config_) : find_policy(fs::current_path());
    }
    if (ignores_only_) {
      policy.baseline.reset();
      policy.budgets = {};
    }
    policy.allows_stopped |= allows_stopped_;
    if (baseline_) {
      policy.baseline = *baseline_;
    }
    if (updates_baseline_ && !policy.baseline) {
      throw Error("--update-baseline does not know which file to write",
                  "Add --baseline FILE, or set baseline in compilescope.toml.");
    }
    policy.budgets.override_with(budgets_);
    add_ignores(policy, &Ignore::rule, ignored_rules_);
    add_ignores(policy, &Ignore::path, ignored_paths_);
    add_ignores(policy, &Ignore::id, ignored_ids_);
    for (const std::string& rule : ignored_rules_) {
      if (const std::string hint = unknown_rule_hint(rule); !hint.empty()) {
        throw Error(fmt::format("--ignore-rule: unknown rule '{}'", rule), hint);
      }
    }
    return policy;
  }

  static void add_ignores(Policy& policy, std::string Ignore::* part,
                          const std::vector<std::string>& values) {
    for (const std::string& value : values) {
      if (value.empty()) {  // As from an unset variable. It would match every finding.
        throw Error("an --ignore option has an empty value", "Give it a value, or leave it out.");
      }
      policy.ignores.emplace_back(Ignore{.reason = "given on the command line"}).*part = value;
    }
  }

  static void store_baseline(const std::vector<LabelledReport>& runs, const Policy& policy) {
    const Baseline baseline = make_baseline(runs, policy);
    std::int64_t findings = 0;
    for (const auto& [label, snapshot] : baseline) {
      findings += std::ssize(snapshot.findings);
    }
    update_baseline(*policy.baseline, baseline);
    say(fmt::format("wrote {} to the baseline {}; commit it", counted(findings, "finding"),
                    policy.baseline->string()));
  }

  std::string render(const Verdict& verdict, const Repository& repository, bool is_terminal) const {
    if (format_ == "text") {
      return check_text(verdict, detect_terminal_style(is_terminal));
    }
    if (format_ == "markdown") {
      return check_markdown(verdict);
    }
    return format_ == "json" ? check_json(verdict) : sarif_verdict(verdict, repository);
  }

  std::vector<std::string> paths_;
  std::optional<std::string> baseline_;
  bool updates_baseline_ = false;
  std::string format_ = "text";
  std::optional<std::string> output_;
  Budgets budgets_;
  std::vector<std::string> ignored_rules_;
  std::vector<std::string> ignored_paths_;
  std::vector<std::string> ignored_ids_;
  std::optional<std::string> config_;
  bool reads_no_config_ = false;
  bool ignores_only_ = false;
  bool allows_stopped_ = false;
  EvidenceOptions evidence_;
};

}  // namespace

std::unique_ptr<Command> make_check_command() {
  return std::make_unique<CheckCommand>();
}

}  // namespace compilescope
