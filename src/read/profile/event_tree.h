#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/function_ref.h"
#include "read/profile/event_store.h"

namespace compilescope {

// The host's events, nested by containment within each thread. A node is an index, and its
// descendants follow it.
class EventTree {
 public:
  using Node = std::uint32_t;

  // Reorders and trims `events`, which must outlive the tree.
  explicit EventTree(std::vector<ProfileEvent>& events);

  const ProfileEvent& operator[](Node node) const { return events_[node]; }
  // In order of time over all threads, so that a forward pass comes before its backward pass.
  const std::vector<Node>& roots() const { return roots_; }
  void for_each_child(Node node, FunctionRef<void(Node child)> visit) const;
  const ProfileEvent* next_sibling(Node node, const ProfileEvent* parent) const;
  const ProfileEvent* find_child(Node node, bool (*is_wanted)(EventKind)) const;
  bool has_descendant(Node node, EventKind kind) const;

 private:
  const std::vector<ProfileEvent>& events_;
  std::vector<Node> after_;  // The first node that is not a descendant.
  std::vector<Node> roots_;
};

}  // namespace compilescope
