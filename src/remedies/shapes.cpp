#include "remedies/shapes.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "base/strings.h"
#include "remedies/buckets.h"

namespace compilescope {
namespace {

constexpr int kUsualRecompileLimit = 8;
// Some jobs raise the limit to thousands, and nobody pads to that many sizes.
constexpr int kMostPaddedVersions = 32;
constexpr std::size_t kMostAxes = 3;
// By Good and Turing's estimate, this share is the chance that the next sizes are new.
constexpr double kMostLoneVisits = 0.2;
// Without costs to weigh, a compile that saves less of the work than this is never advised.
constexpr double kLeastSavedWork = 0.01;

// The calls of one function, with one size for each axis.
struct AxisSizes {
  std::vector<PaddedAxis> axes;
  std::vector<SizesOfCall> counts;

  double elements_in(const SizesOfCall& call) const {
    auto elements = static_cast<double>(call.calls);
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      elements *= std::pow(static_cast<double>(call.sizes[axis]), axes[axis].power);
    }
    return elements;
  }
};

std::optional<std::int64_t> steady_offset(const SizesSeen& seen, std::size_t from, std::size_t to) {
  const auto offset_in = [&](const SizesOfCall& call) { return call.sizes[to] - call.sizes[from]; };
  const std::int64_t offset = offset_in(seen.counts.front());
  const bool is_steady = std::ranges::all_of(
      seen.counts, [&](const SizesOfCall& call) { return offset_in(call) == offset; });
  return is_steady ? std::optional(offset) : std::nullopt;
}

// Beside the tokens, a square attention mask does not make the work grow with their square.
int fewest_in_one_input(const std::vector<InputDimension>& dimensions) {
  auto fewest = std::ssize(dimensions);
  for (const InputDimension& each : dimensions) {
    fewest = std::min(fewest, std::ranges::count(dimensions, each.input, &InputDimension::input));
  }
  return static_cast<int>(fewest);
}

PaddedAxis axis_led_by(const SizesSeen& seen, std::size_t first) {
  std::set<std::int64_t> sizes;
  for (const SizesOfCall& call : seen.counts) {
    sizes.insert(call.sizes[first]);
  }
  PaddedAxis axis{
      .sizes = std::ssize(sizes), .smallest = *sizes.begin(), .largest = *sizes.rbegin()};
  for (std::size_t other = first; other < seen.dimensions.size(); ++other) {
    if (const std::optional<std::int64_t> offset = steady_offset(seen, first, other)) {
      axis.dimensions.push_back(seen.dimensions[other]);
      axis.offsets.push_back(*offset);
    }
  }
  axis.power = fewest_in_one_input(axis.dimensions);
  return axis;
}

AxisSizes by_axis(const SizesSeen& seen) {
  std::vector<std::size_t> leaders;
  for (std::size_t index = 0; index < seen.dimensions.size(); ++index) {
    const auto is_followed = [&](std::size_t leader) {
      return steady_offset(seen, leader, index).has_value();
    };
    if (std::ranges::none_of(leaders, is_followed)) {
      leaders.push_back(index);
    }
  }
  AxisSizes result;
  for (const std::size_t leader : leaders) {
    result.axes.push_back(axis_led_by(seen, leader));
  }
  for (const SizesOfCall& call : seen.counts) {
    SizesOfCall& reduced = result.counts.emplace_back(SizesOfCall{.calls = call.calls});
    for (const std::size_t leader : leaders) {
      reduced.sizes.push_back(call.sizes[leader]);
    }
  }
  return result;
}

// For each size of an axis, the elements along all the others.
std::map<std::int64_t, double> weights_along(std::size_t axis, const AxisSizes& seen) {
  std::map<std::int64_t, double> weights;
  for (SizesOfCall call : seen.counts) {
    const std::int64_t size = std::exchange(call.sizes[axis], 1);
    weights[size] += seen.elements_in(call);
  }
  return weights;
}

// Each way to take one entry for every axis whose grid has at most `most` cells.
void add_grids(std::vector<PaddingOption>& grids, const std::vector<std::vector<Buckets>>& choices,
               std::vector<Buckets>& taken, std::size_t most) {
  if (taken.size() == choices.size()) {
    grids.push_back({.buckets = taken});
    return;
  }
  for (const Buckets& buckets : choices[taken.size()]) {
    if (buckets.size() <= most) {
      taken.push_back(buckets);
      add_grids(grids, choices, taken, most / buckets.size());
      taken.pop_back();
    }
  }
}

void count_padding(PaddingOption& option, const AxisSizes& seen) {
  std::set<std::vector<std::int64_t>> versions;
  double real = 0;
  double padded = 0;
  for (SizesOfCall call : seen.counts) {
    real += seen.elements_in(call);
    for (std::size_t axis = 0; axis < call.sizes.size(); ++axis) {
      call.sizes[axis] = *std::ranges::lower_bound(option.buckets[axis], call.sizes[axis]);
    }
    padded += seen.elements_in(call);
    versions.insert(std::move(call.sizes));
  }
  option.versions = static_cast<int>(versions.size());
  option.padding_share = 1 - real / padded;
}

std::vector<PaddingOption> padding_options(const AxisSizes& sizes, std::size_t most) {
  std::vector<std::vector<Buckets>> best(sizes.axes.size());
  for (std::size_t axis = 0; axis < best.size(); ++axis) {
    best[axis] = best_buckets(weights_along(axis, sizes), most, sizes.axes[axis].power);
  }
  std::vector<PaddingOption> grids;
  std::vector<Buckets> taken;
  add_grids(grids, best, taken, most);
  for (PaddingOption& grid : grids) {
    count_padding(grid, sizes);
  }
  std::ranges::stable_sort(grids, {}, [](const PaddingOption& option) {
    return std::pair(option.versions, option.padding_share);
  });
  std::vector<PaddingOption> options;
  for (PaddingOption& grid : grids) {
    if (options.empty() || grid.padding_share < options.back().padding_share) {
      options.push_back(std::move(grid));
    }
  }
  return options;
}

// As a share of the job's own work.
double padded_work(const PaddingOption& option) {
  return option.padding_share / (1 - option.padding_share);
}

// The knee is where the curve falls no faster than it does on average, up to the limit.
double work_per_version_at_knee(const std::vector<PaddingOption>& options, int most) {
  const double fall = padded_work(options.front()) - padded_work(options.back());
  return std::max(kLeastSavedWork, fall / most);
}

std::optional<double> work_per_compile(const PaddingCosts& costs) {
  const double horizon_seconds =
      costs.step_seconds.value_or(0) * static_cast<double>(costs.horizon_steps.value_or(0));
  if (!costs.seconds_per_compile || horizon_seconds <= 0) {
    return std::nullopt;
  }
  return *costs.seconds_per_compile / horizon_seconds;
}

std::size_t cheapest_option(const std::vector<PaddingOption>& options, double work_per_version) {
  const auto cheapest = std::ranges::min_element(options, {}, [&](const PaddingOption& option) {
    return padded_work(option) + option.versions * work_per_version;
  });
  return static_cast<std::size_t>(cheapest - options.begin());
}

}  // namespace

int recompile_limit_of(const JobFacts& facts) {
  for (const std::string name : {"recompile_limit", "cache_size_limit"}) {
    if (const auto found = facts.settings.find("torch._dynamo.config." + name);
        found != facts.settings.end()) {
      return parse_int(found->second).value_or(kUsualRecompileLimit);
    }
  }
  return kUsualRecompileLimit;
}

bool few_sizes_recur(const SizesSeen& seen, int recompile_limit) {
  double visits = 0;
  double lone_visits = 0;
  for (const SizesOfCall& call : seen.counts) {
    visits += static_cast<double>(call.visits);
    lone_visits += call.visits == 1 ? 1 : 0;
  }
  return std::ssize(seen.counts) <= recompile_limit && lone_visits <= kMostLoneVisits * visits;
}

bool has_few_sizes(const JobFacts& facts) {
  return std::ranges::all_of(facts.sizes, [&](const SizesSeen& seen) {
    return few_sizes_recur(seen, recompile_limit_of(facts));
  });
}

std::vector<PaddingPlan> plan_padding(const JobFacts& facts, const PaddingCosts& costs) {
  const int most = std::clamp(recompile_limit_of(facts), 1, kMostPaddedVersions);
  const std::optional<double> compile_work = work_per_compile(costs);
  std::vector<PaddingPlan> plans;
  for (const SizesSeen& seen : facts.sizes) {
    const AxisSizes sizes = by_axis(seen);
    const auto has_elements = [&](const SizesOfCall& call) { return sizes.elements_in(call) > 0; };
    if (sizes.axes.size() > kMostAxes || std::ranges::none_of(sizes.counts, has_elements)) {
      continue;
    }
    PaddingPlan plan{.function = seen.function,
                     .axes = sizes.axes,
                     .options = padding_options(sizes, static_cast<std::size_t>(most)),
                     .horizon_steps = compile_work ? costs.horizon_steps : std::nullopt};
    for (const SizesOfCall& call : seen.counts) {
      plan.calls += call.calls;
    }
    plan.chosen = cheapest_option(
        plan.options, compile_work.value_or(work_per_version_at_knee(plan.options, most)));
    plans.push_back(std::move(plan));
  }
  return plans;
}

}  // namespace compilescope
