#include "read/profile/event_store.h"

#include <algorithm>

namespace compilescope {
namespace {

constexpr std::size_t kMostLabels = 100'000;
constexpr std::size_t kLongestLabel = 200;
constexpr std::size_t kMostThreads = 60'000;

}  // namespace

EventStore::EventStore(std::size_t capacity) : capacity_(capacity), labels_(1) {}

void EventStore::add(ProfileEvent event, std::string_view label, std::string_view thread) {
  if (events_.size() >= capacity_) {
    forget_older_half();
  }
  if (horizon_ && event.end() <= *horizon_) {
    return;
  }
  event.label = label_index(label.substr(0, kLongestLabel));
  event.thread = thread_index(thread);
  events_.push_back(event);
}

std::uint32_t EventStore::label_index(std::string_view label) {
  if (const auto known = label_indices_.find(label); known != label_indices_.end()) {
    return known->second;
  }
  if (label.empty() || labels_.size() >= kMostLabels) {
    return 0;
  }
  const auto index = static_cast<std::uint32_t>(labels_.size());
  label_indices_.emplace(labels_.emplace_back(label).view(), index);
  return index;
}

std::uint16_t EventStore::thread_index(std::string_view thread) {
  if (const auto known = threads_.find(thread); known != threads_.end()) {
    return known->second;
  }
  const auto index = static_cast<std::uint16_t>(threads_.size());
  if (threads_.size() < kMostThreads) {
    threads_.emplace(thread, index);
  }
  return index;
}

void EventStore::forget_older_half() {
  const auto middle = events_.begin() + static_cast<std::ptrdiff_t>(events_.size() / 2);
  std::ranges::nth_element(events_, middle, {}, &ProfileEvent::end);
  const Nanoseconds horizon = middle->end();
  std::erase_if(events_, [&](const ProfileEvent& event) { return event.end() <= horizon; });
  horizon_ = horizon;
}

}  // namespace compilescope
