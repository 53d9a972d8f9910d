#pragma once

// What each event of a torch.profiler trace stands for. PyTorch's own names, by release:
//
//   TorchDynamo Cache Lookup            guards; the sibling before its region
//   Torch-Compiled Region[: 0/0]        with an id from 2.8; resumed frames nest inside it
//   Pregraph bytecode, AOTDispatcher Runtime Wrapper Prologue        from 2.8
//   CompiledFunction[Backward]          only with gradients; joined by their sequence number
//   ## Call CompiledFxGraph <key> ##    Inductor's graph alone, from 2.13
//
// The recorder's are listed in python/compilescope/_recorder/profiling/spans.py.

#include <cstdint>
#include <optional>
#include <string_view>

namespace compilescope {

enum class EventKind : std::uint8_t {
  kRecorderStep,
  kProfilerStep,
  kUnsteady,  // A compile, or the end of a window: the step around it is left out.
  kCall,
  kLookup,
  kRegion,
  kPregraph,
  kWrappers,
  kPrologue,
  kAutogradForward,
  kAutogradBackward,
  kGraph,
  kHook,
  kOptimizerStep,
  kZeroGrad,
  kBackwardNode,
  kAccumulation,
  kSubclassDispatch,
  kModule,
  kOperator,
  kAnnotation,
  kDeviceCall,  // A call of the GPU's runtime or driver.
  kKernel,
};

struct EventMeaning {
  EventKind kind = EventKind::kOperator;
  std::string_view label;  // The part of the name that varies: an id, a number, an operator.
};

// Empty for events that play no part.
std::optional<EventMeaning> meaning_of(std::string_view category, std::string_view name);

}  // namespace compilescope
