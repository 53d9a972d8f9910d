#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/run.h"
#include "read/console/event.h"

namespace compilescope {

// Sorts the events of any number of logs by the process that wrote them. A process's lines may lie
// in several files, and more than once, as with `torchrun --tee`.
class ConsoleProcesses {
 public:
  void add_log(const std::string& file, std::vector<Event> events);
  std::vector<Process> take();

 private:
  struct Writer {
    Origin origin;
    std::vector<std::string> files;
    std::vector<Event> events;
  };

  void add_writer(Writer writer);

  std::vector<Writer> writers_;
  std::multimap<std::pair<std::optional<int>, std::optional<std::int64_t>>, std::size_t>
      by_identity_;
};

}  // namespace compilescope
