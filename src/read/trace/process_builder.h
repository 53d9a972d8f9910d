#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "read/trace/compile_builder.h"

namespace compilescope::trace {

using FileTable = std::unordered_map<int, SharedText>;

// Gathers the events of one process, in the order logged.
class ProcessBuilder {
 public:
  // `inherited` holds the file names of the process that this one forked from or continues.
  ProcessBuilder(std::optional<std::int64_t> pid, FileTable inherited);

  void add(Event& event);

  std::optional<std::int64_t> pid() const { return process_.pid; }
  const FileTable& files() const { return files_; }
  // Whether `event` can only be from another process that happens to have the same pid.
  bool is_superseded_by(const Event& event) const;

  Process finish(TextPool& pool) &&;

 private:
  CompileBuilder& builder_for(const Event& event);
  void note_version(const Event& event);

  Process process_;
  Dialect dialect_;
  FileTable files_;
  bool has_named_first_file_ = false;
  int generation_ = 0;
  std::deque<CompileBuilder> builders_;
  std::map<CompileId, CompileBuilder*> latest_;
};

}  // namespace compilescope::trace
