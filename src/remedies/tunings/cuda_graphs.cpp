#include <algorithm>

#include "remedies/shapes.h"
#include "remedies/tuning/tuning.h"

namespace compilescope::tunings {
namespace {

std::vector<Change> replayed_graphs(const StepFacts& step, const Clues& clues) {
  // Each size gets a recording of its own, and keeps it.
  const bool fits = step.is_on_cuda && has_few_sizes(clues.facts);
  std::vector<Change> changes = inductor_setting(
      step, clues, "triton.cudagraphs",
      "Replay the kernels as CUDA graphs, as mode=\"reduce-overhead\" does. Outputs are cloned, "
      "since the next step overwrites them.",
      fits ? host_share(step) * step.graph_share() : 0);
  // A mark gives up all earlier outputs, so only a call that comes once a step may make it.
  const bool has_first =
      !step.callees.empty() && std::ranges::count(step.callees, step.callees.front()) == 1;
  const Python wrapper = python_template(
      "tunings/cuda_graphs", {{"FIRST", has_first ? python_string(step.callees.front()) : "None"}});
  for (Change& change : changes) {
    change.code += "\n\n\n" + wrapper.code;
    change.imports.insert(change.imports.end(), wrapper.imports.begin(), wrapper.imports.end());
  }
  return changes;
}

}  // namespace

Remedy cuda_graphs() {
  return tuning("cuda-graphs", replayed_graphs);
}

}  // namespace compilescope::tunings
