#include "read/profile/event_tree.h"

#include <algorithm>
#include <tuple>

namespace compilescope {
namespace {

// The accounting recurses. Deeper events are dropped, and their time stays with their ancestor.
constexpr std::size_t kDeepest = 200;

bool is_in_tree(const ProfileEvent& event) {
  return event.kind != EventKind::kRecorderStep && event.kind != EventKind::kProfilerStep &&
         event.kind != EventKind::kKernel;
}

}  // namespace

EventTree::EventTree(std::vector<ProfileEvent>& events) : events_(events) {
  std::erase_if(events, [](const ProfileEvent& event) { return !is_in_tree(event); });
  std::ranges::sort(events, {}, [](const ProfileEvent& event) {
    return std::tuple(event.thread, event.start, -event.duration, event.kind, event.label);
  });
  std::vector<Node> open;
  Node size = 0;
  for (ProfileEvent event : events) {
    while (!open.empty() && (events[open.back()].thread != event.thread ||
                             events[open.back()].end() <= event.start)) {
      after_[open.back()] = size;
      open.pop_back();
    }
    if (open.size() == kDeepest) {
      continue;
    }
    if (open.empty()) {
      roots_.push_back(size);
    } else {
      event.duration = std::min(event.end(), events[open.back()].end()) - event.start;
    }
    events[size] = event;
    after_.push_back(0);
    open.push_back(size++);
  }
  for (const Node node : open) {
    after_[node] = size;
  }
  events.resize(size);
  std::ranges::stable_sort(roots_, {}, [&](Node node) { return events[node].start; });
}

void EventTree::for_each_child(Node node, FunctionRef<void(Node child)> visit) const {
  for (Node child = node + 1; child < after_[node]; child = after_[child]) {
    visit(child);
  }
}

const ProfileEvent* EventTree::next_sibling(Node node, const ProfileEvent* parent) const {
  if (after_[node] == events_.size()) {
    return nullptr;
  }
  const ProfileEvent& next = events_[after_[node]];
  const bool is_sibling =
      next.thread == events_[node].thread && (parent == nullptr || next.start < parent->end());
  return is_sibling ? &next : nullptr;
}

const ProfileEvent* EventTree::find_child(Node node, bool (*is_wanted)(EventKind)) const {
  for (Node child = node + 1; child < after_[node]; child = after_[child]) {
    if (is_wanted(events_[child].kind)) {
      return &events_[child];
    }
  }
  return nullptr;
}

bool EventTree::has_descendant(Node node, EventKind kind) const {
  return std::any_of(events_.begin() + node + 1, events_.begin() + after_[node],
                     [&](const ProfileEvent& event) { return event.kind == kind; });
}

}  // namespace compilescope
