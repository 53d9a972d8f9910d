#include "render/sentences.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/containers.h"
#include "base/strings.h"
#include "base/utf8.h"
#include "base/wording.h"
#include "model/recording.h"
#include "rules/rule.h"

namespace compilescope {
namespace {

constexpr std::size_t kLongestRanges = 28;

std::string script_name(const Run& run) {
  if (run.job && !run.job->command.empty()) {
    const std::vector<std::string>& words = run.job->command;
    const auto script =
        std::ranges::find_if(words, [](const std::string& word) { return word.ends_with(".py"); });
    const auto module = std::ranges::find(words, "-m");
    return std::string(script != words.end()      ? base_name(*script)
                       : module < words.end() - 1 ? module[1]
                                                  : base_name(words.front()));
  }
  for (const Process& process : run.processes) {
    for (const Compile& compile : process.compiles) {
      // A launcher's module comes first, so the last one is the script.
      const auto script =
          std::find_if(compile.callers.rbegin(), compile.callers.rend(),
                       [](const Location& frame) { return frame.function == "<module>"; });
      return script == compile.callers.rend() ? "" : std::string(base_name(script->file));
    }
  }
  return "";
}

// "steps 1-4, 7", or "31 steps from 1 to 90" where that would be long.
std::string numbered(std::string_view noun, const std::vector<int>& numbers) {
  const std::string ranges = format_ranges(numbers);
  if (ranges.size() > kLongestRanges) {
    return fmt::format("{} from {} to {}", counted(std::ssize(numbers), noun), numbers.front(),
                       numbers.back());
  }
  return fmt::format("{}{} {}", noun, numbers.size() == 1 ? "" : "s", ranges);
}

}  // namespace

std::vector<std::string> run_facts(const Report& report) {
  std::vector<std::string> facts = {
      script_name(report.run), report.torch_version.empty() ? "" : "torch " + report.torch_version};
  for (const Process& process : report.run.processes) {
    for (const std::string& backend :
         process.recording ? process.recording->backends : std::vector<std::string>()) {
      add_once(facts, backend);
    }
  }
  std::erase(facts, "");
  if (!report.ranks.empty()) {
    facts.push_back(counted(std::ssize(report.ranks), "rank"));
  }
  if (report.steps) {
    facts.push_back(counted(report.steps->steps, "step"));
  }
  return facts;
}

std::string verdict_sentence(const Report& report) {
  const Totals& totals = report.totals;
  const auto causes = std::ranges::count_if(
      report.findings, [](const Finding& finding) { return finding.caused_by.empty(); });
  if (totals.compiles == 0 && causes == 0) {
    if (std::ranges::count(report.run.warnings, WarningKind::kDamaged, &Warning::kind) > 0) {
      return "No compile is in the logs that could be read.";
    }
    return std::ranges::any_of(report.run.processes, &Process::has_export)
               ? "The log shows no call of torch.compile."
               : "Nothing was compiled.";
  }
  if (!totals.recompiles) {
    return "The logs do not show the compiles.";
  }
  if (!totals.compiles || !totals.compile_seconds) {
    const auto errors = std::ranges::count_if(
        report.findings, [](const Finding& finding) { return traits_of(finding.rule).is_failure; });
    if (errors > 0 && totals.recompiles == 0 && totals.break_events.value_or(0) == 0 &&
        totals.limit_hits.value_or(0) == 0) {
      return fmt::format("The log shows {}.", counted(errors, "error"));
    }
    return fmt::format("The log shows {}, {} and {}{}.", counted(*totals.recompiles, "recompile"),
                       counted(totals.break_events.value_or(0), "break message"),
                       counted(totals.limit_hits.value_or(0), "limit hit"),
                       causes == 0 ? "" : ", from " + counted(causes, "cause"));
  }
  const std::string spent = fmt::format(
      "{} took {}{}", counted(*totals.compiles, "compile"), format_duration(totals.compile_seconds),
      report.ranks.size() > 1 ? fmt::format(", summed over {} ranks", report.ranks.size()) : "");
  if (causes == 0) {
    return spent + ", with no graph break and no recompile.";
  }
  if (report.explained_seconds.value_or(0) == 0) {
    return fmt::format("{}; there {} {}.", spent, causes == 1 ? "is" : "are",
                       counted(causes, "finding"));
  }
  return fmt::format("{}; {} {} {} of it.", spent, counted(causes, "cause"),
                     causes == 1 ? "explains" : "explain",
                     format_duration(report.explained_seconds));
}

std::string finding_label(const Finding& finding) {
  const std::string_view qualifier =
      finding.cause ? to_string(*finding.cause) : std::string_view(finding.gb_id);
  return qualifier.empty() ? finding.rule : fmt::format("{} ({})", finding.rule, qualifier);
}

std::vector<std::string> finding_facts(const Report& report, const Finding& finding) {
  std::vector<std::string> facts;
  if (finding.seconds) {
    facts.push_back(format_duration(finding.seconds));
  }
  if (!finding.unit.empty()) {
    facts.push_back(counted(finding.count, finding.unit));
  }
  if (!finding.steps.empty()) {
    facts.push_back(numbered("step", finding.steps));
  }
  if (report.ranks.size() > 1 && !finding.ranks.empty()) {
    facts.push_back(numbered("rank", finding.ranks));
  }
  return facts;
}

std::string phases_in_words(const Phases& phases) {
  std::vector<std::string> parts;
  for (const PhaseName& phase : kPhaseNames) {
    if (phases.*phase.member > 0) {
      parts.push_back(fmt::format("{} {}", phase.label, format_duration(phases.*phase.member)));
    }
  }
  return join(parts, ", ");
}

}  // namespace compilescope
