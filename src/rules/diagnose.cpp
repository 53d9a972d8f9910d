#include "rules/diagnose.h"

#include <algorithm>
#include <utility>

#include "base/containers.h"
#include "base/strings.h"
#include "model/recording.h"
#include "remedies/remedies.h"
#include "rules/cudagraphs/totals.h"
#include "rules/ranking.h"
#include "rules/recompiles/groups.h"
#include "rules/rule.h"
#include "rules/runtime/runtime.h"
#include "rules/steps.h"
#include "rules/summaries.h"

namespace compilescope {
namespace {

std::string torch_versions(const Run& run) {
  std::vector<std::string> versions;
  for (const Process& process : run.processes) {
    if (!process.torch_version.empty()) {
      add_once(versions, process.torch_version);
    }
  }
  return join(versions, ", ");
}

// A saved report already has the warning.
void warn_of_old_traces(Run& run) {
  const std::string message =
      "Traces before torch 2.6 do not log graph breaks. Their lines are deduced, and a function "
      "that fell back to eager in a loop is not seen: "
      "record with `compilescope run`, or add the output of TORCH_LOGS=graph_breaks.";
  const auto lacks_breaks = [](const Process& process) {
    return process.has_trace && !process.logs_breaks && !process.has_console &&
           !process.recording && !process.compiles.empty();
  };
  if (std::ranges::any_of(run.processes, lacks_breaks) &&
      std::ranges::find(run.warnings, message, &Warning::message) == run.warnings.end()) {
    run.warnings.push_back({WarningKind::kMissing, message});
  }
}

Report diagnose_then(Run run, const DiagnoseOptions& options,
                     FunctionRef<void(Report&, const Context&)> finish) {
  warn_of_old_traces(run);
  Report report{.run = std::move(run)};
  const SourceFiles sources(options.source_roots, report.run.job ? report.run.job->directory : "");
  const FunctionNames names(report.run, sources);
  const BreakSites sites(report.run, sources);
  const std::vector<RecompileGroup> groups = group_recompiles(report.run, sites, names);

  report.torch_version = torch_versions(report.run);
  report.steps = summarize_steps(report.run);
  add_totals(report, sites);
  add_gpu_totals(report);
  add_tables(report, sites, names);
  report.runtime = summarize_runtime(report, sites, names);

  const Context context{report, report.run, sources, names, sites, groups};
  std::vector<Finding> findings;
  for (const Rule* rule : all_rules()) {
    const std::size_t first = findings.size();
    rule->find(context, findings);
    for (std::size_t index = first; index < findings.size(); ++index) {
      findings[index].rule = rule->id;
    }
  }
  report.findings = std::move(findings);
  settle_findings(report, sources, sites);
  finish(report, context);
  return report;
}

}  // namespace

Report diagnose(Run run, const DiagnoseOptions& options) {
  return diagnose_then(std::move(run), options, [](Report& report, const Context& context) {
    add_advice(report, context.sources);
  });
}

void inspect_diagnosis(Run run, const DiagnoseOptions& options,
                       FunctionRef<void(const Context&)> inspect) {
  diagnose_then(std::move(run), options,
                [&](Report& /*report*/, const Context& context) { inspect(context); });
}

}  // namespace compilescope
