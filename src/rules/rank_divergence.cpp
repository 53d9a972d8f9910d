#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/containers.h"
#include "base/statistics.h"
#include "base/strings.h"
#include "base/wording.h"
#include "rules/ranks/differences.h"
#include "rules/ranks/matching.h"
#include "rules/ranks/waiting.h"
#include "rules/recompiles/finding.h"
#include "rules/recompiles/groups.h"
#include "rules/rule.h"

namespace compilescope {
namespace {

constexpr std::size_t kMostFunctionsListed = 5;
constexpr std::size_t kMostStepsListed = 6;
// A larger number in a file's name is no rank.
constexpr int kMostRanks = 1'000'000;

// The compiles that only some ranks made, for one cause or for none.
struct Divergence {
  const RecompileGroup* cause = nullptr;
  std::vector<CompileRef> compiles;
};

std::vector<Divergence> divergences(const RankMatching& matching) {
  std::vector<Divergence> found;
  std::map<const RecompileGroup*, std::size_t> indices;
  for (const MatchedCompile& match : matching.compiles) {
    if (match.is_lacking) {
      const auto [index, is_new] = indices.emplace(match.cause, found.size());
      if (is_new) {
        found.push_back({.cause = match.cause});
      }
      std::vector<CompileRef>& compiles = found[index->second].compiles;
      compiles.insert(compiles.end(), match.compiles.begin(), match.compiles.end());
    }
  }
  return found;
}

std::string steps_in_words(const Run& run, const std::vector<CompileRef>& compiles) {
  std::vector<int> steps;
  for (const CompileRef compile : compiles) {
    if (const std::optional<int> step = compile_at(run, compile).step) {
      steps.push_back(*step);
    }
  }
  sort_unique(steps);
  if (steps.size() > kMostStepsListed) {
    return fmt::format(" in {} steps from step {} on", steps.size(), steps.front());
  }
  return steps.empty()
             ? ""
             : fmt::format(" at step{} {}", steps.size() == 1 ? "" : "s", format_ranges(steps));
}

// Where no steps show the wait.
std::string likely_wait_in_words(const Run& run, const std::vector<CompileRef>& compiles) {
  std::map<std::uint32_t, std::optional<double>> by_process;
  std::optional<double> longest;
  for (const CompileRef compile : compiles) {
    add_known(by_process[compile.process], compile_at(run, compile).seconds());
    longest = std::max(longest, by_process[compile.process]);
  }
  const bool is_recorded = run.processes[compiles.front().process].recording != nullptr;
  return fmt::format(
      "The other ranks wait for this at their next collective{}.{}",
      longest ? fmt::format("; it took {} on the slowest", format_duration(longest)) : "",
      is_recorded ? "" : " `compilescope run` shows the step, and measures the wait.");
}

// Empty unless the cache served some of the compiles and not others.
std::string cache_in_words(const Run& run, const std::vector<CompileRef>& compiles) {
  std::vector<int> missed;
  std::size_t served = 0;
  for (const CompileRef compile : compiles) {
    const std::vector<CacheLookup>& lookups = compile_at(run, compile).cache_lookups;
    if (std::ranges::count(lookups, CacheResult::kMiss, &CacheLookup::result) > 0) {
      missed.push_back(rank_of(run, compile));
    } else if (std::ranges::count(lookups, CacheResult::kHit, &CacheLookup::result) > 0) {
      ++served;
    }
  }
  return missed.empty() || served == 0
             ? ""
             : fmt::format("The compile cache served {} of these, and missed {}, on {}.", served,
                           missed.size(), ranks_in_words(missed));
}

// Each function with the ranks that compiled it, in the order first seen.
std::vector<std::pair<std::string, std::vector<int>>> ranks_by_function(
    const Context& context, const std::vector<CompileRef>& compiles) {
  std::vector<std::pair<std::string, std::vector<int>>> functions;
  std::map<Location, std::size_t> by_location;
  std::map<SharedText, std::size_t> by_name;
  for (const CompileRef ref : compiles) {
    const Compile& compile = compile_at(context.run, ref);
    const auto [known, is_new] = by_location.try_emplace(compile.function);
    if (is_new) {
      const SharedText name = context.names.function(compile).function;
      known->second = by_name.emplace(name, functions.size()).first->second;
      if (known->second == functions.size()) {
        functions.emplace_back(name.str(), std::vector<int>());
      }
    }
    functions[known->second].second.push_back(rank_of(context.run, ref));
  }
  return functions;
}

void explain_recompile(const RecompileGroup& group, const Context& context, Finding& finding) {
  const Finding recompile = recompile_finding(group, context);
  finding.id = finding_id({"rank-divergence", group.key});
  finding.caused_by = finding_id({"recompile", group.key});
  finding.unit = "recompile";
  finding.title += why_it_recompiles(group, recompile);
  finding.evidence = recompile.evidence;
  finding.advice = {
      {"Fix that recompile, or give every rank the same inputs at each step; a "
       "DataLoader with drop_last=True has no short last batch.",
       ""}};
}

void explain_first_compile(Finding& finding) {
  finding.id = finding_id({"rank-divergence", "functions"});
  finding.unit = "compile";
  finding.advice = {
      {"Look for a branch on the rank, such as evaluation on rank 0, and compile "
       "that code before training starts. Pipeline stages differ by design.",
       ""}};
}

Finding describe_divergence(const Divergence& divergence, const RankMatching& matching,
                            const Context& context) {
  Finding finding{.location =
                      context.names.function(compile_at(context.run, divergence.compiles.front()))};
  for (const CompileRef compile : divergence.compiles) {
    add_share(finding, compile.process);
    finding.ranks.push_back(rank_of(context.run, compile));
    // The finding about the recompile has the price.
    finding.charges.push_back({compile, Portion::kNothing});
  }
  sort_unique(finding.ranks);
  std::vector<std::string> names;
  std::vector<std::string> lines;
  for (auto& [name, ranks] : ranks_by_function(context, divergence.compiles)) {
    names.push_back(name);
    sort_unique(ranks);
    if (ranks != finding.ranks && lines.size() < kMostFunctionsListed) {
      lines.push_back(fmt::format("{} on {}", name, ranks_in_words(ranks)));
    }
  }
  const std::string what =
      fmt::format("{}compiled {}{}", divergence.cause != nullptr ? "re" : "",
                  list_in_words(names, 2), steps_in_words(context.run, divergence.compiles));
  finding.title = finding.ranks.size() < matching.processes.size()
                      ? fmt::format("Only {} {}", ranks_in_words(finding.ranks), what)
                      : fmt::format("The ranks {} apart from each other", what);
  divergence.cause != nullptr ? explain_recompile(*divergence.cause, context, finding)
                              : explain_first_compile(finding);
  const std::optional<double> waited =
      seconds_waited(context.run, matching.processes, divergence.compiles);
  finding.title += waited ? fmt::format("; the others waited {}.", format_duration(waited)) : ".";
  finding.detail = lines.empty() ? "" : fmt::format("Compiled: {}.", join(lines, "; "));
  add_paragraph(finding.detail, cache_in_words(context.run, divergence.compiles));
  add_paragraph(finding.detail, waited ? "The wait is how much longer than usual their steps took."
                                       : likely_wait_in_words(context.run, divergence.compiles));
  return finding;
}

void find_missing_ranks(const Run& run, std::vector<Finding>& findings) {
  std::set<int> present;
  bool has_trace = false;
  for (const Process& process : run.processes) {
    if (process.rank && *process.rank >= 0 && *process.rank < kMostRanks) {
      present.insert(*process.rank);
      has_trace = has_trace || process.has_trace;
    }
  }
  // A console is silent for a rank without trouble, and one rank alone was picked on purpose.
  if (present.size() < 2 || !has_trace) {
    return;
  }
  Finding finding{.id = finding_id({"rank-divergence", "missing"}),
                  .severity = Severity::kNote,
                  .unit = "rank"};
  // A node that recorded itself has only its own block of ranks.
  for (int rank = run.job ? *present.begin() : 0; rank < *present.rbegin(); ++rank) {
    if (!present.contains(rank)) {
      finding.ranks.push_back(rank);
    }
  }
  if (finding.ranks.empty()) {
    return;
  }
  finding.count = std::ssize(finding.ranks);
  finding.title = fmt::format("There is no log for {}.", ranks_in_words(finding.ranks));
  finding.detail =
      "A rank without a log compiled nothing, died before its first compile, or wrote to a disk "
      "that was not collected. The totals leave it out.";
  finding.advice = {
      {"Give the logs or JSON reports of every node to one `compilescope report`.", ""}};
  findings.push_back(std::move(finding));
}

void find_rank_divergences(const Context& context, std::vector<Finding>& findings) {
  const RankMatching matching = match_ranks(context);
  for (const Divergence& divergence : divergences(matching)) {
    findings.push_back(describe_divergence(divergence, matching, context));
  }
  compare_collectives(context, matching, findings);
  compare_cache_results(context, matching, findings);
  compare_cache_keys(context, matching, findings);
  compare_inputs(context, matching, findings);
  find_missing_ranks(context.run, findings);
}

bool is_about_cache(const Finding& finding) {
  return finding.id == finding_id({"rank-divergence", "cache"}) ||
         finding.id == finding_id({"rank-divergence", "keys"});
}

}  // namespace

extern const Rule kRankDivergenceRule = {
    .id = "rank-divergence",
    .summary = "The ranks of one job did not compile alike.",
    .meaning =
        "Some ranks compiled or recompiled a function that the others did not, or did so at "
        "another step. The rule also reports ranks that differ in their cache hits, in the order "
        "of "
        "their collectives or in the shapes that they compiled for, and ranks that left no log.",
    .cost =
        "Every rank waits at its next collective for the one that compiles, so compiles at "
        "different steps add up, and a long one can run into the collective's time limit. The "
        "compile itself is counted in the finding about its cause.",
    .example = "batch = next(loader)  # shorter on the last rank\nloss = compiled(batch)",
    .cure =
        "Give every rank the same shapes at each step, or make them dynamic from the start; keep "
        "branches on the rank out of compiled code; warm every node's cache alike.",
    .find = find_rank_divergences,
    .traits = {.varies_between_runs = is_about_cache},
};

}  // namespace compilescope
