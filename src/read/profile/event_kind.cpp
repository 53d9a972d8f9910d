#include "read/profile/event_kind.h"

#include <array>

#include "base/strings.h"

namespace compilescope {
namespace {

struct Form {
  std::string_view start;
  EventKind kind;
  bool has_label = false;
};

constexpr std::string_view kNodePrefix = "autograd::engine::evaluate_function: ";

constexpr std::array kForms = {
    Form{"compilescope: step", EventKind::kRecorderStep, true},
    Form{"compilescope: cut", EventKind::kUnsteady},
    Form{"compilescope: call", EventKind::kCall, true},
    Form{"compilescope: wrappers", EventKind::kWrappers, true},
    Form{"compilescope: graph", EventKind::kGraph, true},
    Form{"compilescope: hook", EventKind::kHook, true},
    Form{"ProfilerStep#", EventKind::kProfilerStep, true},
    Form{"TorchDynamo Cache Lookup", EventKind::kLookup},
    Form{"Torch-Compiled Region", EventKind::kRegion},
    Form{"Torch-Compiled Region:", EventKind::kRegion, true},
    Form{"Pregraph bytecode", EventKind::kPregraph},
    Form{"AOTDispatcher Runtime Wrapper Prologue", EventKind::kPrologue},
    Form{"CompiledFunction", EventKind::kAutogradForward},
    Form{"CompiledFunctionBackward", EventKind::kAutogradBackward},
    Form{"Optimizer.step#", EventKind::kOptimizerStep, true},
    Form{"Optimizer.zero_grad#", EventKind::kZeroGrad, true},
    Form{"PythonSubclass", EventKind::kSubclassDispatch},
};

EventMeaning meaning_of_node(std::string_view node) {
  if (node == "torch::autograd::AccumulateGrad") {
    return {EventKind::kAccumulation};
  }
  if (node == "BackwardHookFunctionBackward") {
    return {EventKind::kHook, "backward hooks"};
  }
  return {EventKind::kBackwardNode, node};
}

EventMeaning meaning_on_host(std::string_view name, EventKind otherwise) {
  if (name.starts_with("aten::")) {
    return {EventKind::kOperator, name};
  }
  for (const Form& form : kForms) {
    if (form.has_label ? name.starts_with(form.start) : name == form.start) {
      return {form.kind, trim(name.substr(form.start.size()))};
    }
  }
  if (consume(name, kNodePrefix)) {
    return meaning_of_node(name);
  }
  if (name.starts_with("## Call CompiledFxGraph")) {
    return {EventKind::kGraph};
  }
  if (name.ends_with("(dynamo_timed)")) {
    return {EventKind::kUnsteady};
  }
  return {otherwise, name};
}

}  // namespace

std::optional<EventMeaning> meaning_of(std::string_view category, std::string_view name) {
  if (category == "cpu_op") {
    return meaning_on_host(name, EventKind::kOperator);
  }
  if (category == "user_annotation") {
    return meaning_on_host(name, EventKind::kAnnotation);
  }
  if (category == "python_function" && consume(name, "nn.Module: ")) {
    return EventMeaning{EventKind::kModule, name.substr(0, name.rfind('_'))};  // "Linear_3"
  }
  if (category.ends_with("_runtime") || category.ends_with("_driver")) {
    return EventMeaning{EventKind::kDeviceCall, name};
  }
  if (category == "kernel" || category == "gpu_memcpy" || category == "gpu_memset") {
    return EventMeaning{EventKind::kKernel, name};
  }
  return std::nullopt;
}

}  // namespace compilescope
