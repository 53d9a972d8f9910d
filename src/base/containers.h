#pragma once

#include <algorithm>
#include <utility>
#include <vector>

namespace compilescope {

template <typename Range, typename Value>
bool has(const Range& range, const Value& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

// Keeps the order of first appearance. Linear, so for short lists only.
template <typename Item, typename Value>
void add_once(std::vector<Item>& items, Value&& value) {
  if (!has(items, value)) {
    items.emplace_back(std::forward<Value>(value));
  }
}

template <typename Item>
void sort_unique(std::vector<Item>& items) {
  std::sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

}  // namespace compilescope
