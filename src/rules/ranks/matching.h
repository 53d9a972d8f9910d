#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rules/rule.h"

namespace compilescope {

// One compile, as each rank that made it has it. Frame ids follow the order of compiling, so ranks
// are matched by the function's file, line and name, by the cause, and by the step.
struct MatchedCompile {
  std::vector<CompileRef> compiles;  // One a process, in the order of their ranks.
  const RecompileGroup* cause = nullptr;
  // Whether some process whose log is whole has no such compile.
  bool is_lacking = false;
};

struct RankMatching {
  std::vector<std::uint32_t> processes;  // Those that can be compared; none or at least two.
  std::vector<MatchedCompile> compiles;  // In the order first seen.
  std::vector<bool> is_whole;            // Each process's log.
};

RankMatching match_ranks(const Context& context);

// The ranks whose whole logs have no such compile.
std::vector<int> ranks_lacking(const Run& run, const RankMatching& matching,
                               const MatchedCompile& match);

int rank_of(const Run& run, CompileRef compile);

// "rank 3", "ranks 0-6, 9".
std::string ranks_in_words(std::vector<int> ranks);

}  // namespace compilescope
