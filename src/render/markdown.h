#pragma once

#include <string>
#include <vector>

#include "compare/check.h"
#include "model/report.h"
#include "render/markdown_page.h"

namespace compilescope {

struct ReportColumn {
  std::string label;  // May be empty where there is one.
  const Report* report = nullptr;
};

// Totals, graph breaks by reason, then the findings.
std::string markdown_report(const Report& report);
// The same, with the runs side by side.
std::string markdown_report(const std::vector<LabelledReport>& runs);
void add_reports(MarkdownPage& page, const std::vector<ReportColumn>& runs);

}  // namespace compilescope
