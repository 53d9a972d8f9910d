#include "compare/diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>

#include "base/containers.h"
#include "base/strings.h"
#include "base/wording.h"
#include "model/recording.h"
#include "model/runtime.h"
#include "model/speed.h"
#include "rules/rule.h"

namespace compilescope {
namespace {

using Settings = std::map<std::string, std::string>;

// Below this, a phase of compiling doubles with one pause of the garbage collector.
constexpr double kLeastClearCompileSeconds = 0.5;

constexpr double kNeverClear = std::numeric_limits<double>::infinity();

bool omits_device(const Report& report) {
  return report.steps && report.steps->clock == StepClock::kLaunches;
}

bool has_unsteady_profile(const Report& report) {
  return has_profile(report) && !report.runtime->ranks.front().is_steady;
}

FigureChange figure_change(const Figure& before, const Figure& after, double least_clear_time) {
  if (!before.value || !after.value || before.bound != after.bound) {
    return {before, after};
  }
  const auto [low, high] = std::minmax(*before.value, *after.value);
  const bool is_clear =
      before.unit == Unit::kCount
          ? high > low
          : high - low > least_clear_time && apparent_speed(low, high) == Speed::kSlower;
  return {before, after, *after.value - *before.value, is_clear};
}

std::vector<FigureGroup> compare_figures(const Report& before, const Report& after) {
  std::vector<FigureGroup> groups;
  const auto add = [&](std::string_view key, std::string_view label, auto figures_of,
                       double least) {
    FigureGroup& group = groups.emplace_back(FigureGroup{key, label});
    const std::vector<Figure> now = figures_of(after);
    for (const Figure& old : figures_of(before)) {
      group.figures.push_back(figure_change(old, now[group.figures.size()], least));
    }
  };
  add("totals", "Totals", total_figures, kLeastClearCompileSeconds);
  add("phases", "Compile time by phase", phase_figures, kLeastClearCompileSeconds);
  add("steps", "Steps", step_figures,
      omits_device(before) || omits_device(after) ? kNeverClear : 0);
  add("runtime", "Run time of a step", runtime_figures,
      has_unsteady_profile(before) || has_unsteady_profile(after) ? kNeverClear : 0);
  add("cache", "Caches", cache_figures, 0);
  return groups;
}

Settings settings_of(const Report& report) {
  Settings settings;
  std::vector<std::string> backends;
  for (const Process& process : report.run.processes) {
    if (process.settings && settings.empty()) {
      settings = *process.settings;
    }
    if (process.recording) {
      backends.insert(backends.end(), process.recording->backends.begin(),
                      process.recording->backends.end());
    }
  }
  if (sort_unique(backends); !backends.empty()) {
    settings["backend"] = join(backends, ", ");
  }
  return settings;
}

// A setting that one version lacks was not changed, and folders differ between any two machines.
std::vector<SettingChange> compare_settings(const Report& before, const Report& after) {
  const auto is_path = [](std::string_view value) { return value.starts_with("\"/"); };
  const Settings now = settings_of(after);
  std::vector<SettingChange> changes;
  for (const auto& [name, value] : settings_of(before)) {
    if (const auto other = now.find(name); other != now.end() && other->second != value &&
                                           !(is_path(value) && is_path(other->second))) {
      changes.push_back({name, value, other->second});
    }
  }
  return changes;
}

void add_variable_findings(std::vector<FindingChange>& changes, Trend trend, const Report& report,
                           const Report& other) {
  const FindingsById others = findings_by_id(other);
  for (const Finding& finding : report.findings) {
    if (traits_of(finding.rule).varies_between_runs(finding) && !others.contains(finding.id)) {
      changes.push_back({.trend = trend,
                         .record = {.id = finding.id, .rule = finding.rule},
                         .old_count = trend == Trend::kGone ? finding.count : 0,
                         .new_count = trend == Trend::kNew ? finding.count : 0,
                         .finding = &finding});
    }
  }
}

bool has_trace(const Report& report) {
  return std::ranges::any_of(report.run.processes, &Process::has_trace);
}

void add_notes_on_one(std::vector<std::string>& notes, const Report& report, std::string_view age) {
  if (std::ranges::count(report.run.warnings, WarningKind::kDamaged, &Warning::kind) > 0) {
    notes.push_back(fmt::format("The {} run's logs are damaged, so it may lack findings.", age));
  }
  if (omits_device(report)) {
    notes.push_back(fmt::format(
        "The {} run's step times may leave out the device's work, so they show no change in speed.",
        age));
  }
  if (has_unsteady_profile(report)) {
    notes.push_back(fmt::format("The {} run's profile has one step, which may be warm-up.", age));
  }
  if (!has_trace(report)) {
    notes.push_back(
        fmt::format("The {} run has only a console log, which may not show every finding.", age));
  }
}

std::vector<std::string> notes_on(const Report& before, const Report& after) {
  std::vector<std::string> notes;
  if (before.torch_version != after.torch_version) {
    const auto version = [](const Report& report) {
      return report.torch_version.empty() ? "a version that its log does not name"
                                          : report.torch_version;
    };
    notes.push_back(
        fmt::format("PyTorch: the old run used {}, and the new one {}. Default settings differ "
                    "between versions.",
                    version(before), version(after)));
  }
  if (before.ranks.size() != after.ranks.size()) {
    notes.push_back(fmt::format(
        "The old run has {} and the new one {}. Totals are sums over ranks; findings are compared "
        "rank by rank.",
        counted(std::ssize(before.ranks), "rank"), after.ranks.size()));
  }
  const auto warm = [](const Report& report) {
    return report.cache ? report.cache->warm_compiles : 0;
  };
  if (warm(before) != warm(after)) {
    notes.push_back(fmt::format(
        "The cache served {} in the old run and {} in the new one, which changes compile times by "
        "itself.",
        counted(warm(before), "compile"), warm(after)));
  }
  if (has_profile(before) != has_profile(after)) {
    notes.emplace_back(
        "Only one run has a profile. To compare run time, record both with --profile.");
  }
  add_notes_on_one(notes, before, "old");
  add_notes_on_one(notes, after, "new");
  return notes;
}

}  // namespace

Diff diff_reports(const Report& before, const Report& after) {
  Snapshot old = take_snapshot(before);
  if (!has_trace(after)) {
    old.functions.clear();  // A console log does not list what was compiled.
  }
  Diff diff{.before = &before,
            .after = &after,
            .changes = compare_snapshots(old, take_snapshot(after)),
            .cache_misses = explain_cache_misses(before.run, after.run),
            .groups = compare_figures(before, after),
            .settings = compare_settings(before, after),
            .notes = notes_on(before, after)};
  diff.miss_groups = group_misses(diff.cache_misses);
  attach_findings(diff.changes, after);
  attach_findings(diff.changes, before);
  add_variable_findings(diff.variable_findings, Trend::kNew, after, before);
  add_variable_findings(diff.variable_findings, Trend::kGone, before, after);
  return diff;
}

}  // namespace compilescope
