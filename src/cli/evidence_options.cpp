#include "cli/evidence_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <system_error>

#include "base/error.h"
#include "base/strings.h"
#include "base/wording.h"
#include "cli/messages.h"
#include "cli/progress_bar.h"
#include "read/evidence.h"

namespace compilescope {
namespace {

// A thousand ranks may each have the same complaint.
constexpr std::size_t kMostWarningsShown = 10;

RunChoice parse_run_choice(const std::string& text) {
  if (text == "latest" || text == "all") {
    return {.takes_all = text == "all"};
  }
  const std::optional<int> number = parse_int(text);
  if (!number || *number < 1) {
    throw Error(fmt::format("--run: '{}' is not a run", text),
                "Give latest, all, or a run's number; 1 is the oldest.");
  }
  return {.number = number};
}

void print_warnings(const std::vector<Warning>& warnings) {
  std::size_t seen = 0;
  for (const Warning& warning : warnings) {
    // How to record more is advice, which belongs to the report.
    if (warning.kind != WarningKind::kMissing && ++seen <= kMostWarningsShown) {
      warn(describe_warning(warning));
    }
  }
  if (seen > kMostWarningsShown) {
    warn(fmt::format("and {} more; --format json lists them all", seen - kMostWarningsShown));
  }
}

void refuse_damage(const std::vector<Warning>& warnings) {
  const auto first = std::ranges::find(warnings, WarningKind::kDamaged, &Warning::kind);
  if (first != warnings.end()) {
    throw Error(
        fmt::format("the logs are damaged: {}", describe_warning(*first)),
        "Copy the logs again once the job has ended, or drop --strict to use what is whole.");
  }
}

}  // namespace

Option source_option(EvidenceOptions& options) {
  return {.names = "--source",
          .value_name = "DIR",
          .help = "Look here for source files that the logs name by other paths",
          .target = &options.source_roots};
}

void add_evidence_options(CommandSpec& spec, EvidenceOptions& options) {
  spec.options.push_back(source_option(options));
  spec.options.push_back(
      {.names = "--run",
       .value_name = "WHICH",
       .help = "Of several runs, read: latest (default), all, or a number from 1",
       .target = &options.run});
  spec.options.push_back({.names = "--strict",
                          .help = "Exit with 2 if any log is damaged or cut short",
                          .target = &options.strict});
  spec.options.push_back({.names = "--threads",
                          .value_name = "N",
                          .help = "Read with N threads (default: one for each core)",
                          .target = &options.threads,
                          .minimum = 1});
}

Run read_for_command(const std::vector<std::string>& paths, const EvidenceOptions& options,
                     RecordStore* store) {
  constexpr int kMostThreads = 256;
  ProgressBar bar;
  ReadOptions reading;
  reading.threads = static_cast<unsigned>(std::min(options.threads.value_or(0), kMostThreads));
  reading.store = store;
  reading.run = parse_run_choice(options.run);
  reading.on_progress = [&bar](std::uint64_t done, std::uint64_t total) { bar.show(done, total); };
  Run run = read_evidence(paths, reading);
  bar.clear();
  print_warnings(run.warnings);
  if (options.strict) {
    refuse_damage(run.warnings);
  }
  return run;
}

DiagnoseOptions diagnose_options(const EvidenceOptions& options) {
  DiagnoseOptions result;
  for (const std::string& root : options.source_roots) {
    if (std::error_code ignored; !std::filesystem::is_directory(root, ignored)) {
      throw Error(fmt::format("--source: {} is not a folder", root),
                  "Name the folder that holds the job's Python files.");
    }
    result.source_roots.emplace_back(root);
  }
  return result;
}

}  // namespace compilescope
