#pragma once

// The CI gate. It passes only on evidence: what it cannot judge is an Error, never a pass.

#include <optional>
#include <string>
#include <vector>

#include "compare/baseline.h"
#include "compare/budgets.h"
#include "compare/changes.h"
#include "compare/policy.h"
#include "model/report.h"

namespace compilescope {

struct LabelledReport {
  std::string label;  // May be empty where there is one run.
  std::string name;   // For messages: the paths that it was read from.
  Report report;
};

struct IgnoredFinding {
  const Finding* finding = nullptr;
  std::string reason;
};

struct RunVerdict {
  const LabelledReport* run = nullptr;
  std::optional<Changes> changes;  // Against the baseline, if there is one.
  std::vector<BudgetUse> budgets;
  std::vector<const Finding*> forbidden;  // Those that fail by their rule alone.
  std::vector<IgnoredFinding> ignored;
  std::vector<std::string> notes;

  // Every finding that has a part in a failure, worst first.
  std::vector<const Finding*> culprits;
  bool passed = true;
  bool is_worse_than_baseline = false;
  bool can_tighten = false;  // The run is better than its baseline.
};

// It points into the reports that were checked.
struct Verdict {
  std::vector<RunVerdict> runs;
  std::optional<std::filesystem::path> baseline;
  bool is_strict = false;  // With no baseline and no budget, every break or fallback fails.
  std::vector<std::string> notes;
  bool passed = true;
};

Verdict check(const std::vector<LabelledReport>& runs, const Policy& policy);
// What to store so that these runs pass. Throws Error where their evidence is not whole.
Baseline make_baseline(const std::vector<LabelledReport>& runs, const Policy& policy);

}  // namespace compilescope
