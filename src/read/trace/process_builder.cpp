#include "read/trace/process_builder.h"

#include <algorithm>

#include "model/cache.h"
#include "read/trace/old_breaks.h"

namespace compilescope::trace {
namespace {

// The compile that hits a limit is never started, so it has no name, and on torch 2.5 no end.
void complete_limit_hits(Process& process) {
  std::map<std::pair<int, std::optional<int>>, const Compile*> latest_of_frame;
  for (Compile& compile : process.compiles) {
    const Compile*& earlier = latest_of_frame[{compile.generation, compile.id.frame}];
    if (compile.function.function.empty()) {
      if (compile.outcome == Outcome::kUnfinished && !process.logs_breaks) {
        compile.outcome = Outcome::kLimitHit;
        compile.limit_hit = LimitHit{.setting = "cache_size_limit", .limit = compile.id.number};
      }
      if (earlier != nullptr) {
        compile.function = earlier->function;
        compile.owner_type = earlier->owner_type;
        compile.callers = earlier->callers;
      }
    }
    earlier = &compile;
  }
}

bool is_runtime_record(const Event& event) {
  const auto* metrics = std::get_if<std::unique_ptr<Metrics>>(&event.data);
  return metrics != nullptr && (*metrics)->is_runtime;
}

}  // namespace

ProcessBuilder::ProcessBuilder(std::optional<std::int64_t> pid, FileTable inherited)
    : process_{.pid = pid, .has_trace = true}, files_(std::move(inherited)) {}

void ProcessBuilder::add(Event& event) {
  process_.rank = process_.rank ? process_.rank : event.rank;
  note_version(event);
  if (auto* file = std::get_if<FileName>(&event.data)) {
    files_[file->id] = std::move(file->path);
    return;
  }
  if (auto* folder = std::get_if<CacheFolder>(&event.data)) {
    if (!process_.cache_site && !folder->path.empty()) {
      process_.cache_site = std::make_shared<const CacheSite>(CacheSite{.folder = folder->path});
    }
    return;
  }
  if (auto* start = std::get_if<CompileStart>(&event.data)) {
    for (std::size_t i = 0; i < start->stack.size(); ++i) {
      const auto known = files_.find(start->file_ids[i]);
      start->stack[i].file = known == files_.end() ? SharedText() : known->second;
    }
  }
  // One that does know may name a compile of the job that filled the cache.
  const bool has_id = event.id.frame || event.id.autograd;
  if (has_id && (!is_runtime_record(event) || latest_.contains(event.id))) {
    CompileBuilder& builder = builder_for(event);
    if (std::holds_alternative<std::unique_ptr<CacheLookup>>(event.data)) {
      builder.outline_graph(outlines_);
    }
    builder.add(event.data, event.attempt);
  } else if (is_runtime_record(event) && !builders_.empty()) {
    builders_.back().add(event.data, 0);  // A kernel from a cache may not know its compile.
  } else if (auto* artifact = std::get_if<ArtifactRef>(&event.data)) {
    process_.artifacts.push_back(std::move(*artifact));
  }
}

void ProcessBuilder::note_version(const Event& event) {
  SharedText version;
  if (const auto* stated = std::get_if<TorchVersion>(&event.data)) {
    version = stated->version;
    dialect_ = {.logs_breaks = true, .explains_breaks = true};
  } else if (const auto* metrics = std::get_if<std::unique_ptr<Metrics>>(&event.data)) {
    version = (*metrics)->torch_version;
    dialect_.logs_breaks = dialect_.logs_breaks || (*metrics)->has_duration;
    process_.settings = process_.settings ? process_.settings : (*metrics)->settings;
  } else if (const auto* message = std::get_if<std::unique_ptr<BreakMessage>>(&event.data)) {
    dialect_.logs_breaks = true;
    dialect_.explains_breaks = dialect_.explains_breaks || (*message)->graph_break.is_counted;
  }
  if (process_.torch_version.empty()) {
    process_.torch_version = version.view();
  }
}

CompileBuilder& ProcessBuilder::builder_for(const Event& event) {
  const auto [latest, is_new] = latest_.try_emplace(event.id);
  const bool is_superseded = !is_new && builders_[latest->second].is_superseded_by(event.data);
  if (is_superseded && builders_[latest->second].generation() == generation_) {
    ++generation_;
  }
  if (is_new || is_superseded) {
    latest->second = builders_.size();
    builders_.emplace_back(event.id, generation_);
  }
  return builders_[latest->second];
}

Process ProcessBuilder::finish(TextPool& pool) && {
  process_.logs_breaks = dialect_.logs_breaks;
  process_.compiles.reserve(builders_.size());
  for (; !builders_.empty(); builders_.pop_front()) {
    const bool is_compile = builders_.front().is_compile();
    Compile compile = std::move(builders_.front()).finish(dialect_, pool);
    if (is_compile) {
      process_.compiles.push_back(std::move(compile));
    } else {
      process_.artifacts.insert(process_.artifacts.end(), compile.artifacts.begin(),
                                compile.artifacts.end());
    }
  }
  complete_limit_hits(process_);
  // Called eagerly, flex_attention compiles this function to trace its score function.
  process_.ran_unfused_attention = std::ranges::any_of(process_.compiles, [](const Compile& one) {
    return one.function.function == "_flex_attention_hop_wrapper";
  });
  if (!dialect_.logs_breaks) {
    deduce_old_breaks(process_);
  }
  return std::move(process_);
}

}  // namespace compilescope::trace
