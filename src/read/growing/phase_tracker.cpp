#include "read/growing/phase_tracker.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/json_value.h"
#include "read/trace/chromium_event.h"

namespace compilescope {
namespace {

struct PhaseKind {
  std::string_view logged;
  std::string_view label;
  bool is_backward = false;
};

// The other events are too fine to show. Torch 2.5 has only some of these.
constexpr auto kPhaseKinds = std::to_array<PhaseKind>({
    {"entire_frame_compile", "Dynamo"},
    {"build_guards", "guards"},
    {"backend_compile", "backend"},
    {"create_aot_dispatcher_function", "AOTAutograd"},
    {"entire_backward_compile", "backend", true},
    {"compile_fx.<locals>.bw_compiler", "Inductor", true},
    {"inductor_compile", "Inductor"},
    {"code_gen", "code generation"},
    {"compile_file", "C++ compiler"},
    {"async_compile.wait", "kernel compilers"},
    {"CachingAutotuner.benchmark_all_configs", "autotuning"},
});

}  // namespace

void PhaseTracker::note(const trace::Event& event) {
  if (const auto* file = std::get_if<trace::FileName>(&event.data)) {
    files_[file->id] = file->path;
  } else if (const auto* start = std::get_if<trace::CompileStart>(&event.data);
             start != nullptr && !start->stack.empty()) {
    Stack& stack = writers_[event.pid].stacks[event.id.frame] = start->stack;
    for (std::size_t index = 0; index < stack.size(); ++index) {
      stack[index].file = files_[start->file_ids[index]];
    }
  }
}

void PhaseTracker::note_chromium_event(const RecordPrefix& prefix, std::string_view payload) {
  const std::optional<trace::ChromiumEvent> event = trace::parse_chromium_event(payload, json_);
  const auto* known =
      event ? std::ranges::find(kPhaseKinds, event->name, &PhaseKind::logged) : kPhaseKinds.end();
  if (!event || known == kPhaseKinds.end()) {
    return;
  }
  const auto kind = static_cast<std::size_t>(known - kPhaseKinds.begin());
  Writer& writer = writers_[prefix.pid];
  writer.last_time = event->microseconds / 1e6;
  writer.first_time = writer.first_time.value_or(writer.last_time);
  // A phase that begins again had lost its end.
  writer.open.erase(std::ranges::find(writer.open, kind, &OpenPhase::kind), writer.open.end());
  if (event->is_begin) {
    const JsonValue envelope = JsonValue::parse(prefix.envelope).value_or(JsonValue());
    writer.rank = envelope["rank"].small_integer();
    writer.open.push_back({kind, writer.last_time, envelope["frame_id"].small_integer()});
  }
}

void PhaseTracker::add_writers(std::vector<TraceWriter>& writers) const {
  for (const auto& [pid, writer] : writers_) {
    writers.push_back({pid, writer.rank, writer.first_time.value_or(0), writer.last_time});
    if (writer.open.empty()) {
      continue;
    }
    Compile compile{.id = {.frame = writer.open.front().frame}};
    if (const auto stack = writer.stacks.find(compile.id.frame); stack != writer.stacks.end()) {
      compile.function = stack->second.back();
      compile.function.code = {};
      compile.callers.assign(stack->second.begin(), stack->second.end() - 1);
    }
    const auto is_backward = [](const OpenPhase& phase) {
      return kPhaseKinds.at(phase.kind).is_backward;
    };
    writers.back().activity = Activity{.rank = writer.rank,
                                       .compile = std::move(compile),
                                       .phase = kPhaseKinds.at(writer.open.back().kind).label,
                                       .is_backward = std::ranges::any_of(writer.open, is_backward),
                                       .start = writer.open.front().start};
  }
}

}  // namespace compilescope
