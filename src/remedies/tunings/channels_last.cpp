#include <algorithm>

#include "remedies/tuning/own_code.h"
#include "remedies/tuning/tuning.h"

namespace compilescope::tunings {
namespace {

// A trial ends before the first evaluation or checkpoint, where either of these would raise.
bool needs_contiguous_tensors(const syntax::Node& code) {
  const auto is_safetensors = [](const syntax::Import& import) {
    return import.module.starts_with("safetensors");
  };
  return std::ranges::count(syntax::calls_in(code), "view", &syntax::Call::name) > 0 ||
         std::ranges::any_of(syntax::imports_in(code), is_safetensors);
}

std::vector<Change> converted_weights(const StepFacts& step, const Clues& clues) {
  if (!step.has_row_major_convolutions) {
    return {};
  }
  Change change =
      lines_at_top("Keep the convolutions' weights in channels_last, the fast kernels' layout.",
                   python_template("tunings/channels_last"), step.graph_share() / 8);
  for (const auto& [file, module_name] : clues.facts.module_of_file) {
    const std::optional<OwnFile> own = own_file_at({file, 1}, clues);
    if (own && needs_contiguous_tensors(own->file.root())) {
      change.assumption =
          "No code that the trial did not reach calls .view() on what a convolution returns, or "
          "gives its weight to safetensors without .contiguous().";
    }
  }
  return {change};
}

}  // namespace

Remedy channels_last() {
  return tuning("channels-last", converted_weights);
}

}  // namespace compilescope::tunings
