#pragma once

// What the recorder's `trial` extension saw in a job.

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/location.h"

namespace compilescope {

// The file that Python ran as its main program.
struct Script {
  std::filesystem::path path;  // Absolute, without links.
  // The line that was running, outermost, at the first torch.compile. 0 if unknown.
  int first_compile_line = 0;
};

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

struct JobFacts {
  std::optional<Script> script;  // Empty for `python -m`, `python -c` and installed programs.
  // The settings that this PyTorch has, as Python's str() gives their values at the first compile:
  // {"torch._dynamo.config.wrap_top_frame": "False"}.
  std::map<std::string, std::string> settings;
  bool has_dimension_sources = false;  // Whether dynamic_sources takes L['x']:1.
  std::vector<CompileTarget> targets;
  std::map<std::string, std::string> module_of_file;  // For `import`.
  std::vector<Location> returning_functions;  // Seen to go back to an older compiled version.
  std::vector<std::string> spared_files;      // That torch.save would have overwritten.
  std::string cure_error;                     // What the cures' own code raised.
};

// Values from fixed places in one tensor.
struct TensorSample {
  std::string shape;
  double elements = 0;
  std::vector<double> values;
};

using Samples = std::vector<TensorSample>;

// What one process computed.
struct Results {
  std::optional<int> rank;
  bool is_low_precision = false;      // 16-bit or TF32 arithmetic was in use.
  std::vector<Samples> losses;        // One entry for each backward().
  std::vector<Samples> outputs;       // One for each compiled call that trains nothing.
  std::map<int, Samples> parameters;  // By the number of steps taken, which includes 0.
};

struct Observation {
  JobFacts facts;
  std::vector<Results> results;  // By rank.
};

Observation read_observation(const std::filesystem::path& folder);

}  // namespace compilescope
