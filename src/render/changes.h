#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/run.h"

namespace compilescope {

// One thing that differs between a recompile and the nearest earlier version of its function.
struct ChangeWords {
  std::string subject;  // "x, dimension 1"
  std::string kind;     // "size"
  std::string from;     // Empty where unknown, as is the next.
  std::string to;
};

// By index into the process's compiles.
std::map<std::uint32_t, std::vector<ChangeWords>> changes_in_words(const Process& process);

// "float32[4, 12*, 32] cpu requires_grad"; a star marks a dimension compiled as dynamic.
std::string tensor_in_words(const TensorInput& input);

}  // namespace compilescope
