#pragma once

// What the diagnosis needs from each record. Parts of a file become events in parallel; the events
// are then put together in order, since ids in one part refer to records in another.

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/run.h"

namespace compilescope::trace {

struct FileName {
  int id = 0;
  SharedText path;
};

struct TorchVersion {
  SharedText version;
};

struct CompileStart {
  Stack stack;  // Without files: those are `file_ids`.
  std::vector<int> file_ids;
};

// Tensors are numbered within a describer, of which each attempt has one or more.
using TensorKey = std::pair<int, int>;

struct TensorDescription {
  TensorKey key;
  std::shared_ptr<const TensorFacts> facts;
};

struct TensorSource {
  TensorKey key;
  SharedText source;
};

// The backend is called next.
struct OutputGraph {
  std::optional<double> logged;  // Seconds since midnight.
  std::string text;
};

struct CacheFolder {
  SharedText path;
};

struct Metrics {
  bool is_backward = false;
  bool is_runtime = false;    // Autotuning or CUDA graph recording, outside any compile.
  bool has_duration = false;  // Only the versions that log breaks write it.
  Location function;
  Location failed_at;
  SharedText torch_version;
  SharedText fail_type;
  SharedText fail_reason;
  std::vector<CudagraphNotice> cudagraph_notices;
  std::vector<SharedText> restart_reasons;
  std::optional<int> graph_ops;
  std::optional<int> guard_count;
  std::optional<double> start;
  std::optional<double> logged;  // Seconds since midnight.
  // Seconds. Each of these four contains the next.
  std::optional<double> whole;
  std::optional<double> backend;
  std::optional<double> inductor;
  std::optional<double> codegen;
  std::optional<double> before_restart;
  std::optional<double> compile_autotuning;
  std::optional<double> triton;
  // Of a runtime record.
  std::optional<double> autotuning;
  std::optional<double> cudagraph_recording;
  std::shared_ptr<const std::map<std::string, std::string>> settings;
};

struct RecompileReasons {
  std::vector<GuardFailure> failures;
};

struct BreakMessage {
  GraphBreak graph_break;
  // What torch 2.8 moves its counter for: see is_counted_by_old_rule.
  bool raised_unsupported = false;
  bool is_attribute_store = false;
};

struct ErrorStack {
  Stack stack;
  FailureKind kind{};  // As far as the compiler's own frames tell.
};

struct GuardTree {
  SharedText owner_type;
  std::vector<std::pair<SharedText, std::uint32_t>> dynamic_dimensions;
  std::string value_guards;  // One a line; for recompiles only.
};

struct Collectives {
  std::vector<SharedText> operators;
};

// The rare, large kinds are boxed to keep the common ones small.
using EventData =
    std::variant<FileName, TorchVersion, CompileStart, TensorDescription, TensorSource, OutputGraph,
                 std::unique_ptr<Metrics>, RecompileReasons, std::unique_ptr<BreakMessage>,
                 ErrorStack, GuardTree, PythonValue, std::unique_ptr<CacheLookup>, CacheFolder,
                 Collectives, ArtifactRef>;

struct Event {
  std::optional<std::int64_t> pid;
  std::optional<int> rank;
  CompileId id;
  int attempt = 0;
  EventData data;
};

struct Damage {
  std::int64_t count = 0;
  std::uint64_t first_offset = 0;

  void add(const Damage& later) {
    first_offset = count == 0 ? later.first_offset : first_offset;
    count += later.count;
  }
};

// What one part of a file held besides its events.
struct PartSummary {
  std::map<std::string, std::int64_t, std::less<>> unknown_records;
  std::string first_date;
  std::string last_date;
  Damage malformed_records;
  Damage foreign_lines;
  std::optional<std::uint64_t> cut_at;
  bool has_export = false;
  bool describes_inputs = false;
};

struct Part : PartSummary {
  std::vector<Event> events;
};

}  // namespace compilescope::trace
