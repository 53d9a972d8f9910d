#include "experiment/sizes_seen.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

namespace compilescope {
namespace {

std::optional<SizesSeen> sizes_in(const JsonValue& event) {
  SizesSeen seen{.function = {.file = event["function"]["file"].string_or_empty(),
                              .line = event["function"]["line"].small_integer().value_or(0),
                              .function = event["name"].string_or_empty()}};
  for (const JsonValue& dimension : event["dimensions"].items()) {
    seen.dimensions.push_back(
        {dimension["input"].string_or_empty(), dimension["index"].small_integer().value_or(0)});
  }
  for (const JsonValue& count : event["counts"].items()) {
    SizesOfCall call{.calls = count["calls"].integer().value_or(0),
                     .visits = count["visits"].integer().value_or(0)};
    for (const JsonValue& size : count["sizes"].items()) {
      call.sizes.push_back(size.integer().value_or(-1));
    }
    if (call.calls < 1 || call.sizes.size() != seen.dimensions.size() ||
        std::ranges::any_of(call.sizes, [](std::int64_t size) { return size < 0; })) {
      return std::nullopt;
    }
    seen.counts.push_back(std::move(call));
  }
  return seen;
}

void drop_steady_dimensions(SizesSeen& seen) {
  for (std::size_t index = seen.dimensions.size(); index-- > 0;) {
    const auto is_as_at_first = [&](const SizesOfCall& call) {
      return call.sizes[index] == seen.counts.front().sizes[index];
    };
    if (std::ranges::all_of(seen.counts, is_as_at_first)) {
      const auto position = static_cast<std::ptrdiff_t>(index);
      seen.dimensions.erase(seen.dimensions.begin() + position);
      for (SizesOfCall& call : seen.counts) {
        call.sizes.erase(call.sizes.begin() + position);
      }
    }
  }
}

void merge_counts(std::vector<SizesOfCall>& counts, const std::vector<SizesOfCall>& more) {
  for (const SizesOfCall& call : more) {
    const auto same = std::ranges::find(counts, call.sizes, &SizesOfCall::sizes);
    if (same == counts.end()) {
      counts.push_back(call);
    } else {
      same->calls += call.calls;
      // A batch that passes through many layers has still come only once.
      same->visits = std::max(same->visits, call.visits);
    }
  }
}

}  // namespace

void add_sizes(std::vector<SizesSeen>& all, const JsonValue& event) {
  std::optional<SizesSeen> seen = sizes_in(event);
  if (!seen) {
    return;
  }
  drop_steady_dimensions(*seen);
  const auto same = std::ranges::find_if(all, [&](const SizesSeen& other) {
    return other.function == seen->function && other.dimensions == seen->dimensions;
  });
  if (same != all.end()) {
    merge_counts(same->counts, seen->counts);
  } else if (!seen->dimensions.empty()) {
    all.push_back(std::move(*seen));
  }
}

}  // namespace compilescope
