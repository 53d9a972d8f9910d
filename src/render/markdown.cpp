#include "render/markdown.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/containers.h"
#include "base/strings.h"
#include "base/wording.h"
#include "compare/figures.h"
#include "read/evidence.h"
#include "render/advice.h"
#include "render/diff_words.h"
#include "render/sentences.h"

namespace compilescope {
namespace {

using Rows = std::vector<std::vector<std::string>>;

// Shared among the runs; the rest get a line each.
constexpr std::size_t kMarkdownFindingsInFull = 12;
constexpr std::size_t kMostWarnings = 5;

Span label_of(const ReportColumn& run) {
  return {run.label.empty() ? "" : run.label + ":"};
}

std::vector<Column> columns_for(const std::vector<ReportColumn>& runs, std::string first) {
  std::vector<Column> columns = {{std::move(first)}};
  for (const ReportColumn& run : runs) {
    columns.push_back({run.label.empty() ? "This run" : run.label, true});
  }
  return columns;
}

void add_totals(MarkdownPage& page, const std::vector<ReportColumn>& runs) {
  Rows rows = {{"PyTorch"}, {"Ranks"}};
  for (const Figure& figure : total_figures(*runs.front().report)) {
    rows.push_back({std::string(figure.label)});
  }
  for (const ReportColumn& run : runs) {
    auto row = rows.begin();
    (row++)->push_back(run.report->torch_version.empty() ? "unknown" : run.report->torch_version);
    (row++)->push_back(std::to_string(run.report->ranks.size()));
    for (const Figure& figure : total_figures(*run.report)) {
      (row++)->push_back(format_figure(figure.value, figure.unit));
    }
  }
  page.heading("Totals");
  page.table(columns_for(runs, "Summed over ranks"), rows);
}

std::string share_of(const BreakReason& reason, const Report& report) {
  std::int64_t events = 0;
  for (const BreakReason& other : report.break_reasons) {
    events += other.events;
  }
  return fmt::format("{:.0f}%", 100.0 * static_cast<double>(reason.events) /
                                    static_cast<double>(std::max<std::int64_t>(events, 1)));
}

void add_breaks_of_one(MarkdownPage& page, const Report& report) {
  Rows rows;
  for (const BreakReason& reason : report.break_reasons) {
    std::vector<std::string> places;
    for (const Location& site : reason.sites) {
      places.push_back(short_place(site));
    }
    rows.push_back({reason.reason, std::to_string(reason.events), std::to_string(places.size()),
                    share_of(reason, report), list_in_words(places, 3)});
  }
  page.table({{"Reason"}, {"Count", true}, {"Lines", true}, {"Share", true}, {"Where"}}, rows);
}

std::string break_cell(const Report& report, const std::string& reason) {
  const auto found = std::ranges::find(report.break_reasons, reason, &BreakReason::reason);
  if (found == report.break_reasons.end()) {
    return report.totals.break_events ? "0" : "unknown";
  }
  return fmt::format("{} on {} ({})", found->events, counted(std::ssize(found->sites), "line"),
                     share_of(*found, report));
}

void add_breaks(MarkdownPage& page, const std::vector<ReportColumn>& runs) {
  page.heading("Graph breaks by reason");
  std::vector<std::string> reasons;
  for (const ReportColumn& run : runs) {
    for (const BreakReason& reason : run.report->break_reasons) {
      add_once(reasons, reason.reason);
    }
    if (run.report->break_reasons.empty()) {
      page.paragraph(run.report->totals.break_events ? "No graph breaks."
                                                     : "These logs do not show graph breaks.",
                     0, Tone::kPlain, label_of(run));
    }
  }
  if (reasons.empty()) {
    return;
  }
  if (runs.size() == 1) {
    add_breaks_of_one(page, *runs.front().report);
    return;
  }
  Rows rows;
  for (const std::string& reason : reasons) {
    rows.push_back({reason});
    for (const ReportColumn& run : runs) {
      rows.back().push_back(break_cell(*run.report, reason));
    }
  }
  page.table(columns_for(runs, "Reason"), rows);
}

void add_finding(MarkdownPage& page, const Report& report, const Finding& finding,
                 std::size_t number) {
  page.heading(fmt::format("{}. {}", number, finding_in_brief(finding)), 4);
  std::vector<std::string> facts = finding_facts(report, finding);
  if (const auto cause = std::ranges::find(report.findings, finding.caused_by, &Finding::id);
      cause != report.findings.end()) {
    facts.push_back(fmt::format("caused by {}", cause - report.findings.begin() + 1));
  }
  facts.push_back("id " + finding.id);
  page.paragraph(fmt::format("({})", join(facts, " · ")), 0, Tone::kPlain, {finding.title});
  if (const std::string_view line = finding_source_line(finding); !line.empty()) {
    page.code(line);
  }
  page.paragraph(finding.detail);
  for (const Advice& remedy : finding.advice) {
    page.paragraph(advice_in_words(remedy), 0, Tone::kPlain,
                   {&remedy == finding.advice.data() ? "Try:" : "Or:"});
    if (!remedy.code.empty()) {
      page.code(remedy.code);
    }
    if (!remedy.definitions.empty()) {
      page.paragraph(kWhereDefinitionsGo);
      page.code(remedy.definitions);
    }
  }
}

void add_findings(MarkdownPage& page, const ReportColumn& run, std::size_t in_full) {
  page.heading(run.label.empty() ? "Findings" : "Findings in " + run.label);
  if (run.report->findings.empty()) {
    page.paragraph("No findings.");
  }
  Rows rest;
  std::size_t number = 0;
  for (const Finding& finding : run.report->findings) {
    if (++number <= in_full) {
      add_finding(page, *run.report, finding, number);
    } else {
      rest.push_back({fmt::format("{}. {}", number, finding.title), finding_label(finding),
                      finding_place(finding), std::to_string(finding.count)});
    }
  }
  if (!rest.empty()) {
    page.table({{"Other findings"}, {"Rule"}, {"Where"}, {"Count", true}}, rest);
  }
}

void add_damage(MarkdownPage& page, const ReportColumn& run) {
  std::size_t shown = 0;
  for (const Warning& warning : run.report->run.warnings) {
    if (warning.kind == WarningKind::kDamaged && ++shown <= kMostWarnings) {
      page.paragraph(describe_warning(warning), 0, Tone::kWarning, {"Damaged logs:"});
    }
  }
  if (shown > kMostWarnings) {
    page.paragraph(fmt::format("And {} more.", shown - kMostWarnings));
  }
}

std::string page_of(const std::vector<ReportColumn>& runs) {
  MarkdownPage page;
  page.heading("torch.compile report", 2);
  add_reports(page, runs);
  return page.text();
}

}  // namespace

void add_reports(MarkdownPage& page, const std::vector<ReportColumn>& runs) {
  for (const ReportColumn& run : runs) {
    add_damage(page, run);
  }
  add_totals(page, runs);
  for (const ReportColumn& run : runs) {
    page.paragraph(verdict_sentence(*run.report), 0, Tone::kPlain, label_of(run));
  }
  add_breaks(page, runs);
  for (const ReportColumn& run : runs) {
    add_findings(page, run, std::max<std::size_t>(kMarkdownFindingsInFull / runs.size(), 1));
  }
}

std::string markdown_report(const Report& report) {
  return page_of({{.report = &report}});
}

std::string markdown_report(const std::vector<LabelledReport>& runs) {
  std::vector<ReportColumn> columns;
  columns.reserve(runs.size());
  for (const LabelledReport& run : runs) {
    columns.push_back({run.label, &run.report});
  }
  return page_of(columns);
}

}  // namespace compilescope
