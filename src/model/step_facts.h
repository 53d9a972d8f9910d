#pragma once

// Where a steady step goes, and what `fix --for step` could change about that.

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/location.h"

namespace compilescope {

struct StepShare {
  std::string part;   // "forward_graphs"
  std::string label;  // "forward graphs"
  double seconds = 0;
};

// A line of a function that leads to a compiled call, with all else that it calls.
struct EagerLine {
  Location place;
  double seconds = 0;  // A step, without its compiled calls and its backward pass.
  bool computes = false;
  bool has_gradient = false;
  bool loads_data = false;
  bool is_traceable = false;  // It reads no value, draws no random number and steps nothing.
  // If it calls something compiled, the names that this has there: "model", "self.net".
  std::optional<std::vector<std::string>> compiled_names;
};

struct OptimizerFacts {
  std::string name;    // "AdamW"
  std::string module;  // To import it from; empty if there is none.
  std::optional<Location> construction;
  // Of `fused` and `foreach`, those that it accepts. A value is empty where the job gave none.
  std::map<std::string, std::optional<bool>> settings;

  bool has_on(const std::string& setting) const;
};

// An outermost module of a job that does not use torch.compile.
struct EagerModel {
  struct Holder {
    std::string name;  // "model", "trainer.net"
    Location place;    // The line that was running.
  };

  std::string name;             // Of its class.
  std::vector<Holder> holders;  // Outermost frame first.
  std::int64_t calls = 0;
  double seconds = 0;
};

struct StepFacts {
  std::vector<StepShare> parts;  // They add up to the step. Empty if it could not be profiled.
  std::optional<double> device_share;  // Of the step, in which a GPU is busy.
  double page_fault_share = 0;         // Of the CPU time, in the operating system for fresh memory.
  std::vector<EagerLine> lines;
  std::vector<OptimizerFacts> optimizers;
  std::vector<EagerModel> eager_models;    // Only of a first run, which has nothing else.
  std::vector<std::string> callees;        // The compiled calls of one step, in order.
  std::string backend;                     // Empty unless all is compiled with one that has a name.
  std::vector<std::string> named_options;  // Inductor's, that the job gives or its mode sets.
  bool works_in_background = false;        // In threads or worker processes, as a DataLoader may.
  bool needs_gradients = true;
  bool has_row_major_convolutions = false;
  bool is_on_cuda = false;
  bool could_use_tf32 = false;

  double seconds() const;
  // From 0 to 1. `names` are those of parts.
  double share_of(std::initializer_list<std::string_view> names) const;
  double graph_share() const { return share_of({"forward_graphs", "backward_graphs"}); }
};

}  // namespace compilescope
