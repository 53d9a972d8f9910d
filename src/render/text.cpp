#include "render/text.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "base/utf8.h"
#include "base/wording.h"
#include "model/recording.h"
#include "render/advice.h"
#include "render/caches.h"
#include "render/runtime.h"
#include "render/sentences.h"
#include "render/steps.h"

namespace compilescope {
namespace {

constexpr std::size_t kFindingsInFull = 6;
constexpr std::size_t kFindingsInBrief = 6;
constexpr std::size_t kTableRows = 5;
constexpr std::size_t kFindingIndent = 3;
constexpr std::size_t kLongestGutter = 32;
constexpr std::string_view kSeparator = " · ";

Tone tone_of(Severity severity) {
  if (severity == Severity::kError) {
    return Tone::kBad;
  }
  return severity == Severity::kWarning ? Tone::kWarning : Tone::kStrong;
}

void print_source(TerminalPage& page, const Finding& finding, const Location& location,
                  bool show_all) {
  const std::string place = short_place(location);
  if (finding.excerpt.empty()) {
    page.line(
        {{place},
         {location.function.empty() ? "" : fmt::format(" in {}", location.function), Tone::kFaint}},
        kFindingIndent + 2);
  }
  std::size_t margin = std::string::npos;
  for (const SourceLine& line : finding.excerpt) {
    if (!line.text.empty() && (show_all || line.number == location.line)) {
      margin = std::min(margin, line.text.size() - trim_start(line.text).size());
    }
  }
  // A library's long path gets a line of its own.
  const bool is_long = count_code_points(place) > kLongestGutter && !finding.excerpt.empty();
  if (is_long) {
    page.line({{place}}, kFindingIndent + 2);
  }
  const std::string label = is_long ? std::to_string(location.line) : place;
  const std::size_t gutter = count_code_points(label);
  const std::size_t room =
      std::max<std::size_t>(40, page.width() - std::min(page.width(), kFindingIndent + gutter + 5));
  for (const SourceLine& line : finding.excerpt) {
    const std::string code =
        shorten(line.text.substr(std::min(margin, line.text.size())), show_all ? 4 * room : room);
    if (line.number == location.line) {
      page.line({{label}, {" │ ", Tone::kFaint}, {code, Tone::kCode}}, kFindingIndent + 2);
    } else if (show_all) {
      page.line({{fmt::format("{:>{}} │ {}", line.number, gutter, code), Tone::kFaint}},
                kFindingIndent + 2);
    }
  }
}

void print_remedies(TerminalPage& page, const Finding& finding, bool show_all) {
  for (const Advice& remedy : finding.advice) {
    const bool is_first = &remedy == finding.advice.data();
    if (is_first || show_all) {
      page.paragraph(advice_in_words(remedy), kFindingIndent, Tone::kPlain,
                     {is_first ? "Try: " : "Or:  ", Tone::kGood});
      page.code(remedy.code, kFindingIndent + 7);
      if (!remedy.definitions.empty()) {
        page.paragraph(show_all
                           ? kWhereDefinitionsGo
                           : "It needs a few lines after the file's imports: --all shows them.",
                       kFindingIndent + 5, show_all ? Tone::kPlain : Tone::kFaint);
        page.code(show_all ? remedy.definitions : "", kFindingIndent + 7);
      }
    }
  }
}

void print_findings(TerminalPage& page, const Report& report, bool show_all) {
  const std::vector<Finding>& findings = report.findings;
  const std::size_t in_full =
      show_all ? findings.size() : std::min(findings.size(), kFindingsInFull);
  for (std::size_t index = 0; index < in_full; ++index) {
    print_finding(page, report, findings[index], index + 1, show_all);
  }
  std::vector<std::vector<std::string>> rows;
  for (std::size_t index = in_full; index < std::min(findings.size(), in_full + kFindingsInBrief);
       ++index) {
    const Finding& finding = findings[index];
    rows.push_back({fmt::format("{}.", index + 1), finding_label(finding),
                    finding.seconds ? format_duration(finding.seconds) : "",
                    finding.location ? short_place(*finding.location) : ""});
  }
  page.blank_line();
  page.table({{"", true}, {}, {"", true}, {}}, rows, 0);
  if (const std::size_t left = findings.size() - in_full - rows.size(); left > 0) {
    page.line({{fmt::format("… and {} more.", left)}});
  }
}

void print_break_reasons(TerminalPage& page, const Report& report, bool show_all) {
  if (report.totals.break_sites < (show_all ? 1 : 2)) {
    return;
  }
  std::vector<std::vector<std::string>> rows;
  for (const BreakReason& reason : report.break_reasons) {
    rows.push_back(
        {reason.reason, std::to_string(reason.sites.size()), std::to_string(reason.events)});
  }
  page.heading("Graph breaks by reason");
  page.table({{"reason"}, {"lines", true}, {"messages", true}}, rows);
}

void print_functions(TerminalPage& page, const Report& report, bool show_all) {
  std::vector<std::vector<std::string>> rows;
  const std::size_t shown =
      show_all || report.functions.size() <= kTableRows + 1 ? report.functions.size() : kTableRows;
  double rest_seconds = 0;
  std::size_t rest_compiles = 0;
  for (const FunctionSummary& summary : report.functions) {
    const std::optional<double> seconds =
        summary.phases ? std::optional(summary.phases->total()) : std::nullopt;
    if (rows.size() < shown) {
      rows.push_back(
          {format_duration(seconds), std::to_string(summary.compiles.size()),
           shorten(summary.function.function, 48),
           summary.function.file.empty()
               ? ""
               : fmt::format("{}:{}", base_name(summary.function.file), summary.function.line),
           summary.runs_eagerly ? "runs eagerly" : ""});
    } else {
      rest_seconds += seconds.value_or(0);
      rest_compiles += summary.compiles.size();
    }
  }
  if (rest_compiles > 0) {
    rows.push_back({format_duration(rest_seconds), std::to_string(rest_compiles),
                    counted(std::ssize(report.functions) - std::ssize(rows), "other function")});
  }
  page.table({{"time", true}, {"compiles", true}, {"function"}, {}, {}}, rows);
}

void print_compile_time(TerminalPage& page, const Report& report, bool show_all) {
  if (!report.phases) {
    return;
  }
  page.heading("Compile time");
  if (report.functions.size() > 1 || show_all) {
    print_functions(page, report, show_all);
  }
  page.paragraph(phases_in_words(*report.phases) + ".", 2);
  for (const std::string& sentence :
       report.cache ? cache_sentences(*report.cache) : std::vector<std::string>()) {
    page.paragraph(sentence, 2);
  }
}

void print_gaps(TerminalPage& page, const Run& run, bool show_all) {
  page.blank_line();
  const Warning* first_damage = nullptr;
  std::int64_t damaged = 0;
  for (const Warning& warning : run.warnings) {
    if (warning.kind == WarningKind::kMissing) {
      page.paragraph(warning.message, 0, Tone::kPlain, {"Note: ", Tone::kStrong});
    } else if (warning.kind == WarningKind::kDamaged) {
      first_damage = first_damage != nullptr ? first_damage : &warning;
      damaged += warning.count;
    }
  }
  if (first_damage != nullptr) {
    page.paragraph(
        fmt::format("the logs are damaged in {}, first in {}{}: {}.", counted(damaged, "place"),
                    printable(first_damage->file),
                    first_damage->offset ? fmt::format(" at byte {}", *first_damage->offset) : "",
                    first_damage->message),
        0, Tone::kPlain, {"Warning: ", Tone::kWarning});
  }
  std::vector<std::string> kinds;
  for (const auto& [kind, count] : run.unknown_records) {
    kinds.push_back(fmt::format("{} ({})", kind, count));
  }
  if (show_all && !kinds.empty()) {
    page.paragraph(fmt::format("skipped records of kinds that this version does not know: {}.",
                               list_in_words(kinds, 12)),
                   0, Tone::kPlain, {"Note: ", Tone::kStrong});
  }
}

}  // namespace

void print_finding(TerminalPage& page, const Report& report, const Finding& finding,
                   std::size_t number, bool show_all) {
  std::vector<std::string> facts = finding_facts(report, finding);
  const bool is_listed =
      number > 0 && number <= report.findings.size() && &finding == &report.findings[number - 1];
  const auto cause = std::ranges::find(report.findings, finding.caused_by, &Finding::id);
  const bool follows = is_listed && cause != report.findings.end();
  if (follows) {
    facts.push_back(fmt::format("caused by {}", cause - report.findings.begin() + 1));
  }
  page.blank_line();
  page.line({{fmt::format("{}. {}", number, finding_label(finding)), tone_of(finding.severity)},
             {facts.empty() ? "" : fmt::format("{}{}", kSeparator, join(facts, kSeparator))}});
  page.paragraph(printable(finding.title), kFindingIndent, Tone::kStrong);
  // A break's recompiles have the line and the cure of the finding above them.
  if (follows && finding.cause && !show_all && finding.severity != Severity::kError) {
    return;
  }
  if (finding.location) {
    print_source(page, finding, *finding.location, show_all);
  }
  if (!finding.detail.empty()) {
    page.paragraph(finding.detail, kFindingIndent);
  }
  print_remedies(page, finding, show_all);
  if (show_all) {
    for (const std::string& words : finding.evidence) {
      page.paragraph(words, kFindingIndent, Tone::kFaint,
                     {&words == finding.evidence.data() ? "PyTorch: " : "         ", Tone::kFaint});
    }
    page.line({{"id " + finding.id, Tone::kFaint}}, kFindingIndent);
  }
}

std::string text_report(const Report& report, TerminalStyle style, bool show_all,
                        const std::vector<std::string>& fix_flags) {
  TerminalPage page(style);
  if (const std::vector<std::string> facts = run_facts(report); !facts.empty()) {
    page.paragraph(printable(join(facts, kSeparator)), 0, Tone::kStrong);
  }
  page.blank_line();
  print_step_summary(page, report);
  page.paragraph(verdict_sentence(report));
  print_findings(page, report, show_all);
  print_break_reasons(page, report, show_all);
  print_compile_time(page, report, show_all);
  print_runtime(page, report, show_all);
  if (show_all) {
    print_step_table(page, report);
  }
  print_gaps(page, report.run, show_all);
  if (!show_all && !report.findings.empty()) {
    page.blank_line();
    if (report.run.job) {
      std::vector<std::string> fix = {"compilescope", "fix"};
      fix.insert(fix.end(), fix_flags.begin(), fix_flags.end());
      page.line({{"Test the fixes: "},
                 {shell_words(fix) + " -- " + shell_words(report.run.job->command), Tone::kCode}});
    }
    page.paragraph("--all shows every finding and fix, and PyTorch's own words.", 0, Tone::kFaint);
  }
  return std::string(trim_end(page.text())) + "\n";
}

}  // namespace compilescope
