#include "render/show/pages.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <map>

#include "base/strings.h"
#include "base/utf8.h"
#include "base/wording.h"
#include "read/saved/fields.h"
#include "render/changes.h"
#include "render/sentences.h"
#include "rules/naming.h"

namespace compilescope {
namespace {

using Rows = std::vector<std::vector<std::string>>;

constexpr std::size_t kIndent = 2;
constexpr std::size_t kLongestName = 44;
constexpr std::size_t kInputsListed = 12;

std::string change_in_words(const ChangeWords& change) {
  std::string what =
      change.subject.empty() ? change.kind : fmt::format("{} ({})", change.subject, change.kind);
  if (change.from.empty() && change.to.empty()) {
    return what;
  }
  return fmt::format("{}: {} → {}", what, change.from.empty() ? "?" : change.from,
                     change.to.empty() ? "?" : change.to);
}

std::string note_on(const Compile& compile, const std::vector<ChangeWords>& changes) {
  if (!changes.empty()) {
    return change_in_words(changes.front());
  }
  const Location* line =
      compile.breaks.empty() ? nullptr : innermost_user_line(compile.breaks.front().stack);
  if (line != nullptr) {
    return fmt::format("breaks at {}:{}", base_name(line->file), line->line);
  }
  return compile.failure ? compile.failure->type.str() : "";
}

void print_section(TerminalPage& page, std::string_view heading,
                   const std::vector<std::string>& paragraphs) {
  if (!paragraphs.empty()) {
    page.heading(heading);
  }
  for (const std::string& paragraph : paragraphs) {
    page.paragraph(paragraph, kIndent, Tone::kPlain, {"- ", Tone::kFaint});
  }
}

void print_reasons(TerminalPage& page, const Process& process, std::uint32_t index) {
  const Compile& compile = process.compiles[index];
  std::vector<std::string> lines;
  auto changes = changes_in_words(process);
  for (const ChangeWords& change : changes[index]) {
    lines.push_back(change_in_words(change));
  }
  print_section(page, "What changed", lines);

  lines.clear();
  for (const GuardFailure& failure : compile.guard_failures) {
    lines.push_back(failure.entry
                        ? fmt::format("against {}: {}",
                                      to_string(CompileId{compile.id.autograd, compile.id.frame,
                                                          failure.entry}),
                                      failure.text)
                        : failure.text.str());
  }
  print_section(page, "Failed guards", lines);

  lines.clear();
  for (const GraphBreak& message : compile.breaks) {
    const Location* line = innermost_user_line(message.stack);
    lines.push_back(
        fmt::format("{}{}", line == nullptr ? "" : short_place(*line) + ": ",
                    message.title.empty() ? to_string(message.kind) : message.title.view()));
  }
  print_section(page, "Graph breaks", lines);
  if (compile.failure) {
    print_section(
        page, "Failure",
        {fmt::format("{}: {}", compile.failure->type, before(compile.failure->reason, "\n"))});
  }
}

void print_findings_of(TerminalPage& page, const Report& report, CompileRef ref) {
  std::vector<std::string> titles;
  for (const Finding& finding : report.findings) {
    if (std::ranges::find(finding.charges, ref, &Charge::compile) != finding.charges.end()) {
      titles.push_back(fmt::format("{}: {}", finding_label(finding), finding.title));
    }
  }
  print_section(page, "Findings", titles);
}

void print_context(TerminalPage& page, const Compile& compile) {
  std::vector<std::string> lines;
  lines.reserve(compile.cache_lookups.size());
  for (const CacheLookup& lookup : compile.cache_lookups) {
    lines.push_back(fmt::format("{} {}{}{}", saved::name_of(lookup.level),
                                saved::name_of(lookup.result), lookup.reason.empty() ? "" : ": ",
                                lookup.reason));
  }
  print_section(page, "Cache", lines);

  Rows rows;
  std::int64_t others = 0;
  for (const TensorInput& input : compile.inputs) {
    if (input.facts->is_parameter || rows.size() == kInputsListed) {
      ++others;
    } else {
      rows.push_back({shorten(variable_name(input.source), kLongestName), tensor_in_words(input)});
    }
  }
  if (!compile.inputs.empty()) {
    page.heading("Inputs (* is dynamic)");
    page.table({{}, {}}, rows);
  }
  if (others > 0) {
    page.paragraph(counted(others, "parameter or further input", "parameters or further inputs"),
                   kIndent, Tone::kFaint);
  }

  lines.clear();
  for (const Location& frame : compile.callers) {
    if (!is_framework_file(frame.file)) {
      lines.push_back(fmt::format("{} in {}{}{}", short_place(frame), frame.function,
                                  frame.code.empty() ? "" : ": ", frame.code));
    }
  }
  print_section(page, "Called from", lines);
}

}  // namespace

std::vector<std::string> compile_labels(const Process& process) {
  std::vector<std::string> labels;
  labels.reserve(process.compiles.size());
  std::map<CompileId, int> uses;
  for (const Compile& compile : process.compiles) {
    const int use = ++uses[compile.id];
    labels.push_back(compile.id == CompileId()
                         ? fmt::format("#{}", labels.size() + 1)
                         : to_string(compile.id) + (use > 1 ? fmt::format("@{}", use) : ""));
  }
  return labels;
}

void print_compile_list(TerminalPage& page, const Report& report,
                        const std::vector<std::uint32_t>& processes) {
  for (const std::uint32_t index : processes) {
    const Process& process = report.run.processes[index];
    const std::vector<std::string> labels = compile_labels(process);
    auto changes = changes_in_words(process);
    Rows rows;
    for (std::uint32_t at = 0; at < labels.size(); ++at) {
      const Compile& compile = process.compiles[at];
      rows.push_back({labels[at], shorten(report.compile_names[index][at], kLongestName),
                      fmt::format("{}:{}", base_name(compile.function.file), compile.function.line),
                      std::string(to_string(compile.outcome)), format_duration(compile.seconds()),
                      shorten(note_on(compile, changes[at]), 2 * kLongestName)});
    }
    if (report.run.processes.size() > 1) {
      page.heading(process.rank ? fmt::format("Process {}, rank {}", index, *process.rank)
                                : fmt::format("Process {}", index));
    }
    if (rows.empty()) {
      page.paragraph("No compiles.");
    } else {
      page.table({{"id"}, {"function"}, {"at"}, {"outcome"}, {"time", true}, {"note"}}, rows, 0);
    }
  }
}

void print_compile(TerminalPage& page, const Report& report, CompileRef ref) {
  const Process& process = report.run.processes[ref.process];
  const Compile& compile = process.compiles[ref.compile];
  page.line({{fmt::format("{} {}", compile_labels(process)[ref.compile],
                          report.compile_names[ref.process][ref.compile]),
              Tone::kStrong},
             {" · " + short_place(compile.function)}});
  std::vector<std::string> facts = {std::string(to_string(compile.outcome))};
  if (process.rank) {
    facts.push_back(fmt::format("rank {}", *process.rank));
  }
  if (compile.step) {
    facts.push_back(fmt::format("step {}", *compile.step));
  }
  if (compile.graph_ops) {
    facts.push_back(counted(*compile.graph_ops, "operator"));
  }
  if (compile.guard_count) {
    facts.push_back(counted(*compile.guard_count, "guard"));
  }
  page.paragraph(join(facts, " · "));
  if (compile.phases) {
    page.paragraph(fmt::format("Took {}: {}.", format_duration(compile.seconds()),
                               phases_in_words(*compile.phases)));
  }
  print_findings_of(page, report, ref);
  print_reasons(page, process, ref.compile);
  print_context(page, compile);
}

void print_artifact_list(TerminalPage& page, const ArtifactCatalog& catalog,
                         const std::vector<Artifact>& artifacts) {
  page.heading("Artifacts");
  if (artifacts.empty()) {
    page.paragraph("None: only a TORCH_TRACE log holds them, and `compilescope run` records one.",
                   kIndent);
    return;
  }
  Rows rows;
  for (const Artifact& artifact : artifacts) {
    rows.push_back({artifact.name, std::string(artifact.stage), std::to_string(artifact.attempt),
                    format_bytes(catalog.text(artifact).text.size())});
  }
  page.table({{"name"}, {"stage"}, {"attempt", true}, {"size", true}}, rows);
}

}  // namespace compilescope
