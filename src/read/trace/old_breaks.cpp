#include "read/trace/old_breaks.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace compilescope::trace {
namespace {

// The callees of a broken call are compiled before the code after it, but not without end.
constexpr std::size_t kCompilesToLookAt = 256;

bool resumes(const Compile& later, const Compile& earlier) {
  return !later.is_recompile && is_resume_name(later.function.function) &&
         later.function.file == earlier.function.file &&
         later.function.line >= earlier.function.line &&
         written_name(later.function.function) == written_name(earlier.function.function);
}

GraphBreak* unplaced_break(Compile& compile) {
  const auto found =
      std::ranges::find_if(compile.breaks, [](const GraphBreak& one) { return one.stack.empty(); });
  return found == compile.breaks.end() ? nullptr : &*found;
}

// The line of `compiles[index]` itself at which it was split.
std::optional<Location> split_line(const std::vector<Compile>& compiles, std::size_t index) {
  for (std::size_t later = index + 1; later < std::min(compiles.size(), index + kCompilesToLookAt);
       ++later) {
    if (resumes(compiles[later], compiles[index])) {
      return compiles[later].function;
    }
  }
  return std::nullopt;
}

// A break inside a callee is met again, with the same reason, when the callee is compiled next.
void place_through_callees(std::vector<Compile>& compiles) {
  for (std::size_t index = compiles.size(); index-- > 0;) {
    GraphBreak* graph_break = unplaced_break(compiles[index]);
    if (graph_break == nullptr || compiles[index].is_recompile) {
      continue;
    }
    if (const std::optional<Location> line = split_line(compiles, index)) {
      graph_break->stack = {*line};
    }
    if (index + 1 < compiles.size() && !resumes(compiles[index + 1], compiles[index])) {
      const Compile& next = compiles[index + 1];
      if (!next.breaks.empty() && next.breaks.front().title == graph_break->title &&
          !is_resume_name(next.function.function)) {
        const Stack& inner = next.breaks.front().stack;
        graph_break->stack.insert(graph_break->stack.end(), inner.begin(), inner.end());
      }
    }
  }
}

// Nothing new is compiled when a break is met a second time, in a recompile or by another call of
// the same callee, so it takes the place of the first.
void place_repeats(std::vector<Compile>& compiles) {
  std::map<std::tuple<SharedText, std::string_view, SharedText>, Stack> first_stacks;
  for (Compile& compile : compiles) {
    for (GraphBreak& graph_break : compile.breaks) {
      Stack& first = first_stacks[{compile.function.file, written_name(compile.function.function),
                                   graph_break.title}];
      if (graph_break.stack.empty()) {
        graph_break.stack = first;
      } else if (graph_break.stack.size() == 1 && first.size() > 1) {
        graph_break.stack.insert(graph_break.stack.end(), first.begin() + 1, first.end());
      } else {
        first = graph_break.stack;
      }
    }
  }
}

// A function that was split without a restart met a branch on a tensor.
void add_branches(std::vector<Compile>& compiles) {
  std::set<Location> explained;
  for (std::size_t index = 0; index + 1 < compiles.size(); ++index) {
    Compile& compile = compiles[index];
    for (const GraphBreak& graph_break : compile.breaks) {
      explained.insert(graph_break.stack.begin(), graph_break.stack.end());
    }
    if (compile.breaks.empty() && compile.outcome == Outcome::kCompiled &&
        resumes(compiles[index + 1], compile) &&
        !explained.contains(compiles[index + 1].function)) {
      compile.breaks.push_back({.kind = BreakKind::kDataDependentBranch,
                                .stack = {compiles[index + 1].function},
                                .is_inferred = true});
    }
  }
}

}  // namespace

void deduce_old_breaks(Process& process) {
  place_through_callees(process.compiles);
  place_repeats(process.compiles);
  add_branches(process.compiles);
}

}  // namespace compilescope::trace
