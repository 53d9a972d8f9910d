#pragma once

// Decides whose time an event's own time is, from its kind and from the events around it.

#include <cstdint>
#include <unordered_map>

#include "model/profile.h"
#include "read/profile/event_tree.h"

namespace compilescope {

// These match the members of FrameTimes and ProfiledStep.
enum class Account : std::uint8_t {
  kRest,
  kGuards,
  kGlue,
  kTail,
  kEager,
  kUncompiled,
  kWrappers,
  kGraph,
  kHooks,
  kOptimizer,
  kAccumulation,
};

struct Owner {
  Account account = Account::kRest;
  CompileId frame;
  SharedText module;
  bool is_backward = false;
  bool is_in_hook = false;
};

// A stretch of an event, children included, that is not the event's own work.
struct Aside {
  Nanoseconds start = 0;
  Nanoseconds end = 0;
  Account account = Account::kRest;

  bool holds(const ProfileEvent& event) const { return start <= event.start && event.start < end; }
};

struct Ownership {
  Owner inside;  // What the event's children inherit.
  Account own;   // For the event's own time.
  Aside aside;
};

class Owners {
 public:
  Owners(const EventTree& tree, const EventStore& store, const ProcessProfile& profile)
      : tree_(tree), store_(store), profile_(profile) {}

  // Call in order of time: a backward node takes after the forward event that made it.
  Ownership of(EventTree::Node node, const ProfileEvent* parent, const Owner& outer);

 private:
  Ownership of_call(EventTree::Node node, Owner owner) const;
  Ownership of_region(EventTree::Node node, Owner owner) const;
  Owner of_backward_node(const ProfileEvent& event, const Owner& outer) const;
  Owner of_other(EventTree::Node node, const ProfileEvent* parent, Owner owner) const;
  Aside recomputation_in(EventTree::Node node) const;
  CompileId frame_of_region(const ProfileEvent& region) const;

  const EventTree& tree_;
  const EventStore& store_;
  const ProcessProfile& profile_;
  std::unordered_map<std::int64_t, Owner> makers_;  // By sequence number.
};

}  // namespace compilescope
