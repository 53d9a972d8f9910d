#include "rules/ranks/matching.h"

#include <algorithm>
#include <map>
#include <set>
#include <string_view>
#include <tuple>

#include "base/containers.h"
#include "base/wording.h"
#include "model/recording.h"
#include "rules/recompiles/groups.h"

namespace compilescope {
namespace {

// A console shows only some compiles, so it is compared only with other consoles. Where a rank has
// several processes, its first speaks for it.
std::vector<std::uint32_t> comparable_processes(const Run& run) {
  const bool has_traces = std::ranges::any_of(
      run.processes, [](const Process& process) { return process.rank && process.has_trace; });
  std::vector<std::uint32_t> chosen;
  std::set<int> ranks;
  for (std::uint32_t index = 0; index < run.processes.size(); ++index) {
    const Process& process = run.processes[index];
    if (process.rank && process.has_trace == has_traces && ranks.insert(*process.rank).second) {
      chosen.push_back(index);
    }
  }
  return chosen.size() < 2 ? std::vector<std::uint32_t>() : chosen;
}

// A log that lost records proves nothing by what it lacks.
std::vector<bool> whole_processes(const Run& run) {
  std::set<std::string_view> damaged;
  for (const Warning& warning : run.warnings) {
    if (warning.kind == WarningKind::kDamaged) {
      damaged.insert(warning.file);
    }
  }
  std::vector<bool> is_whole;
  is_whole.reserve(run.processes.size());
  for (const Process& process : run.processes) {
    is_whole.push_back(!process.files.empty() && !damaged.contains(process.files.front()));
  }
  return is_whole;
}

class Matcher {
 public:
  Matcher(const Context& context, const std::vector<std::uint32_t>& processes) : run_(context.run) {
    for (const RecompileGroup& group : context.recompile_groups) {
      for (const Recompile& recompile : group.recompiles) {
        causes_.emplace(recompile.compile, &group);
      }
    }
    knows_steps_ = std::ranges::all_of(processes, [&](std::uint32_t index) {
      const auto& recording = run_.processes[index].recording;
      return recording && !recording->steps.empty();
    });
  }

  void add(std::uint32_t process, std::vector<MatchedCompile>& matched) {
    const Process& own = run_.processes[process];
    std::map<Key, std::size_t> seen;
    for (std::uint32_t index = 0; index < own.compiles.size(); ++index) {
      const Compile& compile = own.compiles[index];
      if (compile.function.file.empty() || (!own.has_trace && !compile.is_recompile)) {
        continue;
      }
      const auto found = causes_.find({process, index});
      const RecompileGroup* const cause = found == causes_.end() ? nullptr : found->second;
      const Key key(path_number(compile.function.file), compile.function.line,
                    compile.function.function, cause, knows_steps_ ? compile.step : std::nullopt);
      std::vector<std::size_t>& alike = matches_[key];
      const std::size_t repeat = seen[key]++;
      if (repeat == alike.size()) {
        alike.push_back(matched.size());
        matched.push_back({.cause = cause});
      }
      matched[alike[repeat]].compiles.push_back({process, index});
    }
  }

 private:
  using Key =
      std::tuple<std::size_t, int, std::string_view, const RecompileGroup*, std::optional<int>>;

  // Nodes may hold the same code in different folders.
  std::size_t path_number(std::string_view file) {
    const auto [known, is_new] = numbers_by_file_.try_emplace(file);
    if (is_new) {
      known->second =
          numbers_by_path_.emplace(portable_path(file), numbers_by_path_.size()).first->second;
    }
    return known->second;
  }

  const Run& run_;
  bool knows_steps_ = false;
  std::map<CompileRef, const RecompileGroup*> causes_;
  std::map<std::string_view, std::size_t> numbers_by_file_;
  std::map<std::string, std::size_t> numbers_by_path_;
  std::map<Key, std::vector<std::size_t>> matches_;
};

}  // namespace

RankMatching match_ranks(const Context& context) {
  RankMatching matching{.processes = comparable_processes(context.run)};
  if (matching.processes.empty()) {
    return matching;
  }
  Matcher matcher(context, matching.processes);
  for (const std::uint32_t process : matching.processes) {
    matcher.add(process, matching.compiles);
  }
  const std::vector<bool>& is_whole = matching.is_whole = whole_processes(context.run);
  const auto wholes = std::ranges::count_if(
      matching.processes, [&](std::uint32_t process) { return is_whole[process]; });
  for (MatchedCompile& match : matching.compiles) {
    match.is_lacking = wholes > std::ranges::count_if(match.compiles, [&](CompileRef compile) {
                         return is_whole[compile.process];
                       });
  }
  return matching;
}

std::vector<int> ranks_lacking(const Run& run, const RankMatching& matching,
                               const MatchedCompile& match) {
  std::vector<int> ranks;
  for (const std::uint32_t process : matching.processes) {
    if (matching.is_whole[process] &&
        !std::ranges::binary_search(match.compiles, process, {}, &CompileRef::process)) {
      ranks.push_back(rank_of(run.processes[process]));
    }
  }
  return ranks;
}

int rank_of(const Run& run, CompileRef compile) {
  return rank_of(run.processes[compile.process]);
}

std::string ranks_in_words(std::vector<int> ranks) {
  sort_unique(ranks);
  return (ranks.size() == 1 ? "rank " : "ranks ") + format_ranges(ranks);
}

}  // namespace compilescope
