#pragma once

#include <optional>

#include "job/helper_process.h"
#include "job/system.h"

namespace compilescope {

// This program's standard input from its start, for one of several jobs. A file is opened again. A
// pipe is read only as far as a job reads, and kept for the next. A terminal gives nothing.
class RepeatedInput {
 public:
  // Throws Error if a pipe gave more than there was room to keep.
  RepeatedInput();
  ~RepeatedInput();
  RepeatedInput(const RepeatedInput&) = delete;
  RepeatedInput& operator=(const RepeatedInput&) = delete;

  // Whether a pipe has given anything, which only one job at a time can read.
  static bool has_kept_any();

  int descriptor() const { return input_.get(); }

 private:
  void feed_from_pipe();

  Descriptor input_;
  std::optional<HelperProcess> feeder_;
};

}  // namespace compilescope
