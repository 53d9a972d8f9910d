#pragma once

#include <deque>
#include <list>
#include <string>
#include <vector>

#include "read/trace/process_builder.h"

namespace compilescope::trace {

std::optional<int> rank_in_name(std::string_view name);

// Puts the parts of one log together: its processes, and what was wrong with it. A copy can be
// finished while the log still grows.
class LogBuilder {
 public:
  explicit LogBuilder(std::string name) : name_(std::move(name)) {}

  void add(Part part);
  // Goes on with another file of the same process.
  void continue_in(std::string name);
  void finish(Run& run) &&;

 private:
  ProcessBuilder& builder_for(const Event& event);
  void report_damage();
  void settle_rank(Process& process);

  std::string name_;
  std::vector<std::string> earlier_names_;
  std::deque<ProcessBuilder> processes_;
  std::list<std::size_t> recent_;  // Their indices; the one last added to comes first.
  PartSummary summary_;
  std::vector<Warning> warnings_;
};

}  // namespace compilescope::trace
