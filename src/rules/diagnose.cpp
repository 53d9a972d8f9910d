#include "rules/diagnose.h"

#include <utility>

#include "base/containers.h"
#include "base/strings.h"
#include "model/recording.h"
#include "rules/ranking.h"
#include "rules/recompiles/groups.h"
#include "rules/rule.h"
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

}  // namespace

Report diagnose(Run run, const DiagnoseOptions& options) {
  Report report{.run = std::move(run)};
  const SourceFiles sources(options.source_roots, report.run.job ? report.run.job->directory : "");
  const FunctionNames names(report.run, sources);
  const BreakSites sites(report.run, sources);
  const std::vector<RecompileGroup> groups = group_recompiles(report.run, sites);

  report.torch_version = torch_versions(report.run);
  report.steps = summarize_steps(report.run);
  add_totals(report, sites);
  add_tables(report, sites, names);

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
  settle_findings(report, sources);
  return report;
}

}  // namespace compilescope
