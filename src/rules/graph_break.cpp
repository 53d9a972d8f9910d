#include <fmt/format.h>

#include <algorithm>

#include "base/wording.h"
#include "rules/breaks/advice.h"
#include "rules/breaks/finding.h"

namespace compilescope {
namespace {

// Over all ranks the pieces repeat, so tell of the first.
std::string consequence(const BreakSite& site, const Context& context) {
  const auto pieces = std::ranges::count_if(site.pieces, [&](CompileRef piece) {
    return piece.process == site.pieces.front().process &&
           compile_at(context.run, piece).graphs > 0;
  });
  return pieces < 2 || !site.library.empty()
             ? ""
             : fmt::format("It splits every caller too, which makes {} more graphs.", pieces);
}

void find_graph_breaks(const Context& context, std::vector<Finding>& findings) {
  for (const BreakSite& site : context.break_sites.all()) {
    if (site.fallbacks.empty()) {
      Finding& finding = findings.emplace_back(break_finding(site, context));
      finding.title = fmt::format("The graph breaks in {}: {}.", where_it_breaks(site, context),
                                  what_breaks(site));
      finding.severity =
          site.clearest->kind == BreakKind::kOptimizer ? Severity::kNote : Severity::kWarning;
      add_paragraph(finding.detail, consequence(site, context));
    }
  }
}

}  // namespace

extern const Rule kGraphBreakRule = {
    .id = "graph-break",
    .summary = "A line that Dynamo cannot trace splits a function into several graphs.",
    .meaning =
        "Dynamo ends the graph before the line, runs the line in Python, and compiles the rest as "
        "a new function. "
        "Every caller on the way to the line is split too, so one line can log many messages. They "
        "are one finding here.",
    .cost =
        "Each piece is traced, guarded and compiled apart, nothing is fused across the gap, and "
        "values that cross it can "
        "cause recompiles. The cost shown is the thrown-away tracing plus the first compile of "
        "each "
        "piece that the break made.",
    .example =
        "def forward(self, x):\n    peak = x.max().item()  # breaks here\n    return x / peak",
    .cure =
        "It depends on the line, and each finding says. In general: keep values in tensors, and "
        "move logging, checks and "
        "other side effects out of compiled code. A break that costs little may be left alone.",
    .find = find_graph_breaks,
    .traits = {.splits_graphs = true},
};

}  // namespace compilescope
