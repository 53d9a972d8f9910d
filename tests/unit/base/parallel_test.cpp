#include "base/parallel.h"

#include <gtest/gtest.h>

#include <numeric>
#include <stdexcept>
#include <vector>

namespace compilescope {
namespace {

TEST(Parallel, CollectsEveryTaskInOrder) {
  std::vector<std::size_t> expected(500);
  std::iota(expected.begin(), expected.end(), 0);
  for (const unsigned threads : {1U, 2U, 7U}) {
    std::vector<std::size_t> results(expected.size());
    std::vector<std::size_t> collected;
    for_each_in_order(
        expected.size(), threads, [&](std::size_t task, unsigned) { results[task] = task; },
        [&](std::size_t task) { collected.push_back(results[task]); });
    EXPECT_EQ(collected, expected);
  }
}

TEST(Parallel, AStreamsTasksAreCollectedInOrderThroughAFewSlots) {
  constexpr int kTasks = 500;
  for (const unsigned threads : {1U, 2U, 7U}) {
    std::vector<int> slots(task_slots(threads));
    int fetched = 0;
    int collected = 0;
    for_each_fetched(
        threads,
        [&](std::size_t slot) {
          slots.at(slot) = fetched;
          return fetched++ < kTasks;
        },
        [&](std::size_t slot, unsigned) { slots.at(slot) *= 2; },
        [&](std::size_t slot) { EXPECT_EQ(slots.at(slot), 2 * collected++); });
    EXPECT_EQ(collected, kTasks);
    EXPECT_EQ(fetched, kTasks + 1);
  }
}

TEST(Parallel, RethrowsAWorkersFault) {
  const auto work = [](std::size_t task, unsigned) {
    if (task == 40) {
      throw std::range_error("task 40");
    }
  };
  EXPECT_THROW(for_each_in_order(100, 3, work, [](std::size_t) {}), std::range_error);
}

}  // namespace
}  // namespace compilescope
