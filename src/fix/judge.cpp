#include "fix/judge.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <set>
#include <string_view>

#include "base/containers.h"
#include "base/strings.h"
#include "base/wording.h"
#include "experiment/measurement.h"
#include "model/recording.h"

namespace compilescope {
namespace {

// A cure that leaves less than this share of the lines compiled has stopped compiling the model.
constexpr double kLeastCompiledShare = 0.25;
constexpr int kFewestQuietSteps = 3;

struct Count {
  std::optional<std::int64_t> Totals::* member;
  std::string_view name;
};

// Weightiest first: the first that differs decides.
constexpr std::array kCounts{
    Count{&Totals::limit_hits, "limit hits"}, Count{&Totals::eager_frames, "eager functions"},
    Count{&Totals::compiles, "compiles"}, Count{&Totals::recompiles, "recompiles"},
    Count{&Totals::break_events, "breaks"}};

// How often Dynamo left code to run eagerly without a try.
std::int64_t eager_calls(const Report& report) {
  std::int64_t calls = report.totals.eager_frames.value_or(0);
  for (const BreakReason& reason : report.break_reasons) {
    calls += reason.kind == BreakKind::kDisabledFunction ? reason.events : 0;
  }
  return calls;
}

bool is_compiled_in(const TrialRun& trial, const TrialRun& reference, const Location& line) {
  const std::set<Location>& before = reference.observation.facts.captured_lines;
  const std::set<Location>& after = trial.observation.facts.captured_lines;
  const auto first_at = [](const std::set<Location>& lines, const SharedText& file, int number) {
    const auto found = lines.lower_bound({.file = file, .line = number});
    return found != lines.end() && found->file == file ? &*found : nullptr;
  };
  if (const Location* same = first_at(after, line.file, line.line);
      same != nullptr && same->line == line.line) {
    return true;
  }
  // What a rewritten line did may be anywhere now, so it is enough that nothing hides from Dynamo.
  const EditedFile* file = trial.patch.find(line.file);
  const bool is_rewritten = file != nullptr && file->rewrites(line.line) &&
                            eager_calls(trial.report) <= eager_calls(reference.report);
  return std::ranges::any_of(after, [&](const Location& other) {
    if (is_rewritten) {
      return other.line == 0 || (other.file == line.file && other.function == line.function);
    }
    // Generated code has another file name in each run.
    return other.line == line.line && other.code == line.code &&
           first_at(before, other.file, 0) == nullptr;
  });
}

// Ways to run eagerly that leave the first graphs as they were. Empty if there is none.
std::string evasion_in(const TrialRun& reference, const TrialRun& trial) {
  const Observation& before = reference.observation;
  const Observation& after = trial.observation;
  if (before.eager_stance.empty() && !after.eager_stance.empty()) {
    return fmt::format("calls would run eagerly under the stance {}", after.eager_stance);
  }
  if (const int steps = after.steps_without_call - before.steps_without_call; steps > 0) {
    return fmt::format("{} would call nothing that is compiled", counted(steps, "step"));
  }
  const std::vector<std::string> backends = backends_of(trial.report);
  for (const std::string& backend : backends_of(reference.report)) {
    if (!has(backends, backend) && !has(backends, "inductor")) {
      return fmt::format("the backend would be {} instead of {}", list_in_words(backends), backend);
    }
  }
  return "";
}

}  // namespace

bool makes_tradeoff(const std::vector<Change>& changes, Tradeoff tradeoff) {
  return std::ranges::count(changes, tradeoff, &Change::tradeoff) > 0;
}

std::vector<std::string> backends_of(const Report& report) {
  std::vector<std::string> backends;
  for (const Process& process : report.run.processes) {
    if (process.recording) {
      std::ranges::copy(process.recording->backends, std::back_inserter(backends));
    }
  }
  sort_unique(backends);
  return backends;
}

bool settles(const Report& report) {
  const std::vector<int> steps = compiling_steps(report);
  int needed = kFewestQuietSteps;
  for (std::size_t i = 1; i < steps.size(); ++i) {
    needed = std::max(needed, steps[i] - steps[i - 1]);
  }
  return !steps.empty() && counts_of(report).steps - 1 - steps.back() >= needed;
}

std::vector<Location> lost_lines(const TrialRun& reference, const TrialRun& trial) {
  std::vector<Location> lost;
  std::ranges::copy_if(
      reference.observation.facts.captured_lines, std::back_inserter(lost),
      [&](const Location& line) { return !is_compiled_in(trial, reference, line); });
  return lost;
}

std::optional<Judgement> failure_in(const TrialRun& trial) {
  if (trial.failure.empty()) {
    return std::nullopt;
  }
  const bool is_late = trial.job.ending == JobEnding::kTimedOut;
  return Judgement{is_late ? TrialVerdict::kSlower : TrialVerdict::kCrashed, trial.failure};
}

std::optional<Judgement> harm_in(const TrialRun& reference, const TrialRun& trial,
                                 const std::vector<Change>& added,
                                 const std::vector<Location>& lost) {
  if (std::optional<Judgement> failure = failure_in(trial)) {
    return failure;
  }
  const Totals& before = reference.report.totals;
  const Totals& after = trial.report.totals;
  if (after.graphs.value_or(0) == 0) {
    return Judgement{TrialVerdict::kLessCompiled, "nothing is compiled any more"};
  }
  const bool may_lose_lines = makes_tradeoff(added, Tradeoff::kOutsideBlocks) ||
                              makes_tradeoff(added, Tradeoff::kOneFunction) ||
                              makes_tradeoff(added, Tradeoff::kFirstCall);
  const auto all = static_cast<double>(reference.observation.facts.captured_lines.size());
  if (static_cast<double>(lost.size()) > (may_lose_lines ? (1 - kLeastCompiledShare) * all : 0)) {
    return Judgement{
        TrialVerdict::kLessCompiled,
        fmt::format("{} of {} compiled lines would run eagerly, such as {} in {}", lost.size(), all,
                    short_place(lost.front()), lost.front().function)};
  }
  // Past a limit, lines are in the earlier graphs and run eagerly all the same.
  const bool lines_tell = all > 0 && !may_lose_lines && reference.failure.empty();
  if (after.limit_hits > before.limit_hits ||
      (!lines_tell && after.eager_frames > before.eager_frames)) {
    return Judgement{TrialVerdict::kLessCompiled, count_changes(before, after)};
  }
  const bool compiles_each_value = makes_tradeoff(added, Tradeoff::kMoreCompiles) ||
                                   makes_tradeoff(added, Tradeoff::kStaticVersions);
  if (compiles_each_value && !settles(trial.report)) {
    return Judgement{TrialVerdict::kNoGain, "new values keep coming, and each needs a compile"};
  }
  const std::string evasion = evasion_in(reference, trial);
  return evasion.empty() ? std::nullopt
                         : std::optional(Judgement{TrialVerdict::kLessCompiled, evasion});
}

std::int64_t compare_counts(const Totals& before, const Totals& after) {
  for (const Count& count : kCounts) {
    const auto was = before.*count.member;
    const auto is = after.*count.member;
    if (was && is && was != is) {
      return *is - *was;
    }
  }
  return 0;
}

std::string count_changes(const Totals& before, const Totals& after) {
  std::vector<std::string> changes;
  for (const Count& count : kCounts) {
    const auto was = before.*count.member;
    const auto is = after.*count.member;
    const bool follows_compiles = count.member == &Totals::recompiles && !changes.empty();
    if (was && is && was != is && !follows_compiles) {
      changes.push_back(fmt::format("{} {} → {}", count.name, *was, *is));
    }
  }
  return changes.empty() ? "no count changed" : join(changes, ", ");
}

}  // namespace compilescope
