#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/shared_text.h"
#include "read/profile/event_kind.h"

namespace compilescope {

using Nanoseconds = std::int64_t;

inline constexpr std::int64_t kNoLink = -1;

struct ProfileEvent {
  Nanoseconds start = 0;
  Nanoseconds duration = 0;
  std::int64_t link = kNoLink;  // A sequence number, or for device work a correlation id.
  std::uint32_t label = 0;
  std::uint16_t thread = 0;
  EventKind kind = EventKind::kOperator;

  Nanoseconds end() const { return start + duration; }
};

// An operator of a graph, and the module that it was traced in.
struct GraphOperator {
  std::string name;
  SharedText module;
};

// The events of one profile, in bounded memory. A profile's events come in no promised order, so
// steps cannot be reduced as they are read. When the store is full it forgets its older half
// instead, and what remains is every event that ends after `horizon()`.
class EventStore {
 public:
  static constexpr std::size_t kDefaultCapacity = std::size_t{1} << 20U;

  explicit EventStore(std::size_t capacity = kDefaultCapacity);

  void add(ProfileEvent event, std::string_view label, std::string_view thread);

  std::vector<ProfileEvent>& events() { return events_; }
  const std::vector<ProfileEvent>& events() const { return events_; }
  const SharedText& label(const ProfileEvent& event) const { return labels_[event.label]; }
  std::optional<Nanoseconds> horizon() const { return horizon_; }

 private:
  std::uint32_t label_index(std::string_view label);
  std::uint16_t thread_index(std::string_view thread);
  void forget_older_half();

  std::size_t capacity_;
  std::vector<ProfileEvent> events_;
  std::optional<Nanoseconds> horizon_;
  std::vector<SharedText> labels_;
  std::unordered_map<std::string_view, std::uint32_t> label_indices_;
  std::map<std::string, std::uint16_t, std::less<>> threads_;
};

// All that is kept of one file.
struct ProfileFile {
  EventStore store;
  Nanoseconds base_time = 0;  // Since the epoch, of the events' zero.
  std::optional<std::int64_t> pid;
  std::optional<int> rank;
  std::optional<double> event_cost_ns;
  std::vector<std::vector<GraphOperator>> graphs;
  std::int64_t damaged_events = 0;
  bool is_cut_short = false;
};

}  // namespace compilescope
