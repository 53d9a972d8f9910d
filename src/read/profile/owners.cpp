#include "read/profile/owners.h"

#include <utility>

namespace compilescope {
namespace {

bool is_plain_work(EventKind kind) {
  return kind == EventKind::kOperator || kind == EventKind::kModule ||
         kind == EventKind::kAnnotation || kind == EventKind::kDeviceCall;
}

// Whether such an event is the compiled code of the region that holds it.
bool runs_graph(EventKind kind) {
  return kind == EventKind::kWrappers || kind == EventKind::kAutogradForward ||
         kind == EventKind::kGraph;
}

}  // namespace

Ownership Owners::of(EventTree::Node node, const ProfileEvent* parent, const Owner& outer) {
  const ProfileEvent& event = tree_[node];
  if (event.kind == EventKind::kCall) {
    return of_call(node, outer);
  }
  if (event.kind == EventKind::kRegion) {
    return of_region(node, outer);
  }
  Owner owner = event.kind == EventKind::kBackwardNode ? of_backward_node(event, outer)
                                                       : of_other(node, parent, outer);
  const bool makes_node =
      event.kind == EventKind::kOperator || event.kind == EventKind::kAutogradForward;
  if (makes_node && event.link != kNoLink && !owner.is_backward) {
    // An operator that needs no gradient shows the next number without taking it, so the last wins.
    makers_[event.link] = owner;
  }
  const Account own = owner.account;
  return {std::move(owner), own,
          event.kind == EventKind::kAutogradBackward ? recomputation_in(node) : Aside()};
}

// Operators directly in a call belong to a function that Dynamo gave up.
Ownership Owners::of_call(EventTree::Node node, Owner owner) const {
  owner.frame = parse_compile_id(store_.label(tree_[node])).value_or(CompileId());
  owner.account = owner.is_in_hook ? Account::kHooks : Account::kUncompiled;
  owner.is_backward = false;
  const Account own =
      tree_.find_child(node, is_plain_work) == nullptr ? Account::kGlue : owner.account;
  return {std::move(owner), own};
}

Ownership Owners::of_region(EventTree::Node node, Owner owner) const {
  owner.frame = frame_of_region(tree_[node]);
  owner.is_backward = false;
  owner.account = owner.is_in_hook ? Account::kHooks : Account::kEager;
  const bool shows_graphs = profile_.has_recorder_spans || profile_.has_graph_spans;
  if (!shows_graphs && tree_.find_child(node, runs_graph) == nullptr) {
    owner.account = Account::kGraph;  // Perhaps: a graph without gradients leaves no other sign.
    return {std::move(owner), Account::kGraph};
  }
  const bool has_eager_code = tree_.find_child(node, [](EventKind kind) {
    return !runs_graph(kind) && kind != EventKind::kPregraph && kind != EventKind::kPrologue;
  }) != nullptr;
  const Account own = has_eager_code || owner.is_in_hook ? owner.account : Account::kTail;
  const ProfileEvent* graph = tree_.find_child(node, runs_graph);
  return {std::move(owner), own,
          graph == nullptr ? Aside() : Aside{tree_[node].start, graph->start, Account::kGlue}};
}

// Under activation checkpointing, asking for the saved tensors runs a forward pass again.
Aside Owners::recomputation_in(EventTree::Node node) const {
  Aside aside;
  tree_.for_each_child(node, [&](EventTree::Node child) {
    const ProfileEvent& event = tree_[child];
    if (event.link != kNoLink
            ? event.kind == EventKind::kOperator
            : event.kind == EventKind::kCall || event.kind == EventKind::kLookup ||
                  event.kind == EventKind::kRegion) {
      aside = {aside.end == 0 ? event.start : aside.start, event.end(), Account::kRest};
    }
  });
  return aside;
}

Owner Owners::of_backward_node(const ProfileEvent& event, const Owner& outer) const {
  const auto maker = makers_.find(event.link);
  Owner owner = maker == makers_.end() ? outer : maker->second;
  owner.is_backward = true;
  if (store_.label(event) == "CompiledFunctionBackward") {
    owner.account = Account::kRest;  // The engine's own work, around the compiled function's.
  }
  return owner;
}

Owner Owners::of_other(EventTree::Node node, const ProfileEvent* parent, Owner owner) const {
  switch (tree_[node].kind) {
    case EventKind::kLookup:
      owner.account = Account::kGuards;
      if (const ProfileEvent* next = tree_.next_sibling(node, parent);
          next != nullptr && next->kind == EventKind::kRegion) {
        owner.frame = frame_of_region(*next);
      }
      break;
    case EventKind::kPregraph: owner.account = Account::kGlue; break;
    case EventKind::kPrologue: owner.account = Account::kWrappers; break;
    case EventKind::kWrappers:
    case EventKind::kAutogradForward:
    case EventKind::kAutogradBackward:
      owner.account =
          tree_.has_descendant(node, EventKind::kGraph) ? Account::kWrappers : Account::kGraph;
      break;
    case EventKind::kGraph: owner.account = Account::kGraph; break;
    case EventKind::kHook:
      owner.account = Account::kHooks;
      owner.is_in_hook = true;
      break;
    case EventKind::kOptimizerStep:
    case EventKind::kZeroGrad: owner = {.account = Account::kOptimizer}; break;
    case EventKind::kAccumulation:
      owner = {.account = Account::kAccumulation, .is_backward = true};
      break;
    case EventKind::kModule: owner.module = store_.label(tree_[node]); break;
    default: break;
  }
  return owner;
}

// On torch 2.5 a region has no id, but the recorder's span inside it has.
CompileId Owners::frame_of_region(const ProfileEvent& region) const {
  const ProfileEvent* named = &region;
  if (store_.label(region).empty()) {
    const auto node = static_cast<EventTree::Node>(&region - &tree_[0]);
    named = tree_.find_child(node, [](EventKind kind) { return kind == EventKind::kWrappers; });
  }
  return named == nullptr ? CompileId()
                          : parse_compile_id(store_.label(*named)).value_or(CompileId());
}

}  // namespace compilescope
