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
  // In containers, the processes of a merged log can share a pid, and differ only in rank.
  bool may_have_rank(std::optional<int> rank) const {
    return !rank || !process_.rank || rank == process_.rank;
  }

  Process finish(TextPool& pool) &&;

 private:
  CompileBuilder& builder_for(const Event& event);
  void note_version(const Event& event);

  Process process_;
  Dialect dialect_;
  FileTable files_;
  OutlineReader outlines_;

  int generation_ = 0;
  std::deque<CompileBuilder> builders_;
  std::map<CompileId, std::size_t> latest_;  // Indices into `builders_`.
};

}  // namespace compilescope::trace
