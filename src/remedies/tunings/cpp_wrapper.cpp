#include <algorithm>

#include "remedies/tuning/tuning.h"

namespace compilescope::tunings {
namespace {

// What Inductor's Python spends to allocate for one operator and to call its kernel.
constexpr double kSecondsPerOperator = 2e-6;

std::vector<Change> wrapper_in_cpp(const StepFacts& step, const Clues& clues) {
  const Totals& totals = clues.report.totals;
  const bool has_backward = step.share_of({"backward_graphs"}) > 0;
  const double calls =
      static_cast<double>(totals.captured_ops.value_or(0)) * (has_backward ? 3 : 1);
  const double in_python = step.parts.empty() ? 0 : kSecondsPerOperator * calls / step.seconds();
  return inductor_setting(step, clues, "cpp_wrapper",
                          "Call Inductor's kernels from C++ instead of Python.",
                          std::min({in_python, step.graph_share() / 2, host_share(step)}));
}

}  // namespace

Remedy cpp_wrapper() {
  return tuning("cpp-wrapper", wrapper_in_cpp);
}

}  // namespace compilescope::tunings
