#include "remedies/tuning/tuning.h"

namespace compilescope::tunings {

Remedy channels_last() {
  return tuning("channels-last", [](const StepFacts& step, const Clues&) {
    return std::vector{lines_at_top(
        "Keep the convolutions' weights in channels_last, the layout of the fast kernels. "
        "safetensors saves them only after .contiguous().",
        python_template("tunings/channels_last"),
        step.has_row_major_convolutions ? step.graph_share() / 8 : 0)};
  });
}

}  // namespace compilescope::tunings
