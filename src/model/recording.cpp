#include "model/recording.h"

namespace compilescope {

std::string_view to_string(StepSource source) {
  switch (source) {
    case StepSource::kCalls: return "calls";
    case StepSource::kOptimizer: return "optimizer";
    case StepSource::kMarks: return "marks";
  }
  return {};
}

std::optional<StepSource> step_source_from_string(std::string_view name) {
  for (const StepSource source : {StepSource::kCalls, StepSource::kOptimizer, StepSource::kMarks}) {
    if (to_string(source) == name) {
      return source;
    }
  }
  return std::nullopt;
}

}  // namespace compilescope
