#pragma once

// What a trial learns about a job that its logs do not tell.

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/location.h"
#include "model/sizes.h"

namespace compilescope {

// Something that was given to torch.compile.
struct CompileTarget {
  std::string name;  // The class of a module or of a method's object; else the function's name.
  bool is_module = false;
  bool is_method = false;
  std::vector<std::string> arguments;  // The leading ones that every call must give.
  // The class of which it holds a row of instances, with the share of all parameters in them.
  std::string block_class;
  int blocks = 0;
  double block_share = 0;
};

// What one attribute held, in all modules of one class.
struct ModuleAttribute {
  enum class Kind : std::uint8_t { kNumber, kTensor, kParameter, kCallable, kOther };

  Kind kind = Kind::kOther;
  std::vector<double> numbers;
  bool has_parameters = false;
  // All that a call may run: PyTorch's layers and functions by name, and other code by its place.
  std::vector<std::string> torch_callees;
  std::vector<Location> other_callees;
};

struct JobFacts {
  // The settings that this PyTorch has, as Python's str() gives their values at the first compile:
  // {"torch._dynamo.config.wrap_top_frame": "False"}.
  std::map<std::string, std::string> settings;
  bool has_dimension_sources = false;  // Whether dynamic_sources takes L['x']:1.
  std::vector<CompileTarget> targets;
  std::map<std::string, std::string> module_of_file;  // For `import`.
  std::vector<Location> returning_functions;  // Seen to go back to an older compiled version.
  std::set<Location> captured_lines;  // The user's lines that put a tensor operation in a graph.
  std::map<std::string, ModuleAttribute> attributes;  // By "Class.name".
  std::vector<SizesSeen> sizes;
  // Whether a gradient of zeros does what None does: no optimizer has momentum or weight decay.
  bool ignores_zero_gradients = false;
};

}  // namespace compilescope
