#pragma once

// `compilescope fix` from start to end: the baseline, the search, the patch and the report.

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fix/objective.h"
#include "model/fix.h"
#include "patch/given_diff.h"

namespace compilescope {

inline constexpr int kFirstRunSteps = 20;
inline constexpr int kStepsAfterLastCompile = 10;

// Enough to see the last compile, and steady steps after it.
int steps_to_cover(const Report& report);

struct RunNotice {
  int number = 0;
  std::string purpose;
  Depth depth = Depth::kBackend;
  int steps = 0;
  std::optional<double> seconds_to_go;  // An estimate, for all that is planned.
};

struct FixOptions {
  std::vector<std::string> command;
  std::filesystem::path folder;  // Must exist.
  const Objective* objective = objectives().front();
  std::optional<Report> recorded;  // To start from.
  std::optional<GivenDiff> given;  // To judge instead of searching.
  std::optional<int> steps;
  int repeat = 1;
  std::optional<int> horizon;  // The steps of the real job.
  std::optional<double> budget_seconds;
  std::optional<double> time_limit_seconds;  // Of each run.
  bool applies_patch = false;
  bool is_unsafe = false;  // Also tries the changes that rest on an assumption.

  std::function<void(std::string_view)> on_plan;
  std::function<void(const RunNotice&)> on_run;
  std::function<void(double seconds)> on_waiting;  // Many times a second while a run lasts.
  std::function<void(const TrialRecord&)> on_verdict;
};

// Empty if the user interrupted the first run. Throws Error if the job fails uncompiled too,
// compiles nothing, or is not seen through even once.
std::optional<FixReport> find_fix(const FixOptions& options);

}  // namespace compilescope
