#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace compilescope {

// Something wrong with one file that does not stop the others from being read.
struct InputProblem {
  std::string file;
  std::string message;
  std::optional<std::uint64_t> offset;
  bool loses_data = true;
};

using ProblemSink = std::function<void(InputProblem problem)>;

}  // namespace compilescope
