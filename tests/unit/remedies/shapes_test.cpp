#include "remedies/shapes.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "base/json_value.h"
#include "base/json_writer.h"
#include "experiment/sizes_seen.h"
#include "remedies/buckets.h"
#include "render/padding.h"

namespace compilescope {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using WeightOfSize = std::map<std::int64_t, double>;

double padded_total(const WeightOfSize& weights, const Buckets& buckets, int power) {
  double total = 0;
  for (const auto& [size, weight] : weights) {
    const auto bucket = std::ranges::lower_bound(buckets, size);
    if (bucket == buckets.end()) {
      return std::numeric_limits<double>::infinity();
    }
    total += weight * std::pow(static_cast<double>(*bucket), power);
  }
  return total;
}

// Over every set of numbers below `range`, whether they were seen or not.
std::vector<double> least_totals(const WeightOfSize& weights, unsigned range, int power) {
  std::vector<double> least(range + 1, std::numeric_limits<double>::infinity());
  for (unsigned set = 1; set < 1U << range; ++set) {
    Buckets buckets;
    for (unsigned rest = set; rest != 0; rest &= rest - 1) {
      buckets.push_back(std::countr_zero(rest));
    }
    least[buckets.size()] = std::min(least[buckets.size()], padded_total(weights, buckets, power));
  }
  return least;
}

TEST(BestBuckets, AreAsGoodAsBruteForce) {
  constexpr unsigned kRange = 9;
  std::mt19937 random(17);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (int round = 0; round < 100; ++round) {
    WeightOfSize weights;
    for (auto draws = 1 + random() % 12; draws > 0; --draws) {
      weights[static_cast<std::int64_t>(random() % kRange)] += static_cast<double>(random() % 50);
    }
    const int power = 1 + round % 2;
    const std::size_t most = 1 + random() % 8;
    const std::vector<double> least = least_totals(weights, kRange, power);
    const std::vector<Buckets> found = best_buckets(weights, most, power);
    ASSERT_EQ(found.size(), std::min(most, weights.size()));
    for (std::size_t count = 1; count <= found.size(); ++count) {
      ASSERT_EQ(found[count - 1].size(), count);
      ASSERT_EQ(padded_total(weights, found[count - 1], power), least[count]) << "round " << round;
    }
  }
}

JobFacts job_with_sizes(std::vector<InputDimension> dimensions, std::vector<SizesOfCall> counts) {
  return {.sizes = {{{.function = "Net.forward"}, std::move(dimensions), std::move(counts)}}};
}

// Two clusters: 1,000 tokens in all, which are 2,000 when all are padded to 100.
JobFacts job_with_clusters() {
  return job_with_sizes({{"tokens", 1}}, {{{9}, 5}, {{10}, 5}, {{81}, 5}, {{100}, 5}});
}

TEST(PlanPadding, GivesEachNumberOfVersionsItsShareOfPadding) {
  const PaddingPlan plan = plan_padding(job_with_clusters(), {}).at(0);
  EXPECT_EQ(plan.calls, 20);
  ASSERT_EQ(plan.options.size(), 4U);
  EXPECT_DOUBLE_EQ(plan.options[0].padding_share, 0.5);
  EXPECT_THAT(plan.options[1].buckets, ElementsAre(ElementsAre(10, 100)));
  EXPECT_NEAR(plan.options[1].padding_share, 100. / 1100, 1e-12);
  EXPECT_THAT(plan.options[2].buckets, ElementsAre(ElementsAre(10, 81, 100)));
  EXPECT_EQ(plan.options[3].padding_share, 0);
}

TEST(PlanPadding, ChoosesTheKneeUnlessAllCostsAreKnown) {
  const PaddingPlan plan =
      plan_padding(job_with_clusters(), {.step_seconds = 1, .horizon_steps = 10}).at(0);
  EXPECT_EQ(plan.options[plan.chosen].versions, 2);
  EXPECT_FALSE(plan.horizon_steps);
  const JobFacts close = job_with_sizes({{"tokens", 1}}, {{{1000}, 5}, {{1001}, 5}});
  EXPECT_EQ(plan_padding(close, {}).at(0).chosen, 0U);
}

TEST(PlanPadding, WeighsACompileAgainstThePaddedWork) {
  // The second, third and fourth version save 0.9, 0.095 and 0.005 seconds a step.
  const auto versions_for = [](std::int64_t steps) {
    const PaddingCosts costs{.seconds_per_compile = 90, .step_seconds = 1, .horizon_steps = steps};
    const PaddingPlan plan = plan_padding(job_with_clusters(), costs).at(0);
    return plan.options[plan.chosen].versions;
  };
  EXPECT_EQ(versions_for(99), 1);
  EXPECT_EQ(versions_for(101), 2);
  EXPECT_EQ(versions_for(1000), 3);
  EXPECT_EQ(versions_for(18100), 4);
}

TEST(PlanPadding, TakesDimensionsThatVaryTogetherForOne) {
  const JobFacts text = job_with_sizes({{"tokens", 1}, {"mask", 2}, {"mask", 3}, {"labels", 1}},
                                       {{{10, 10, 10, 9}, 1}, {{30, 30, 30, 29}, 1}});
  const PaddingPlan plan = plan_padding(text, {}).at(0);
  ASSERT_EQ(plan.axes.size(), 1U);
  EXPECT_THAT(plan.axes[0].offsets, ElementsAre(0, 0, 0, -1));
  EXPECT_NEAR(plan.options[0].padding_share, 20. / 60, 1e-12);

  const JobFacts images = job_with_sizes({{"x", 2}, {"x", 3}}, {{{10, 10}, 1}, {{30, 30}, 1}});
  EXPECT_NEAR(plan_padding(images, {}).at(0).options[0].padding_share, 800. / 1800, 1e-12);
}

TEST(PlanPadding, KeepsIndependentDimensionsWithinTheRecompileLimit) {
  JobFacts job = job_with_sizes({{"x", 0}, {"x", 1}},
                                {{{7, 10}, 1}, {{8, 10}, 1}, {{7, 90}, 1}, {{8, 90}, 1}});
  EXPECT_EQ(plan_padding(job, {}).at(0).options.back().versions, 4);
  job.settings["torch._dynamo.config.cache_size_limit"] = "3";
  EXPECT_THAT(plan_padding(job, {}).at(0).options.back().buckets,
              ElementsAre(ElementsAre(8), ElementsAre(10, 90)));
}

TEST(PlanPadding, HasNothingToSayOfEmptyTensors) {
  EXPECT_TRUE(
      plan_padding(job_with_sizes({{"x", 0}, {"x", 1}}, {{{0, 3}, 1}, {{2, 0}, 1}}), {}).empty());
}

TEST(FewSizesRecur, OnlyIfTheyCameBackAndFitTheLimit) {
  const SizesSeen cycling{.counts = {{{8}, 3, 3}, {{16}, 3, 3}, {{32}, 2, 2}}};
  EXPECT_TRUE(few_sizes_recur(cycling, 3));
  EXPECT_FALSE(few_sizes_recur(cycling, 2));
  const SizesSeen sorted{.counts = {{{8}, 30, 1}, {{16}, 30, 1}, {{32}, 30, 1}}};
  EXPECT_FALSE(few_sizes_recur(sorted, 8));
}

std::vector<SizesSeen> sizes_from(const std::vector<std::string>& counts_of_events) {
  std::vector<SizesSeen> all;
  for (const std::string& counts : counts_of_events) {
    const std::string event = R"({"name": "Layer.forward", "dimensions": [
        {"input": "x", "index": 0}, {"input": "x", "index": 1}], "counts": [)";
    add_sizes(all, JsonValue::parse(event + counts + "]}").value_or(JsonValue()));
  }
  return all;
}

TEST(AddSizes, JoinsTheLayersOfOneFunctionWithoutMakingSizesRecur) {
  const std::string layer = R"({"sizes": [4, 9], "calls": 1, "visits": 1},
                               {"sizes": [4, 12], "calls": 2, "visits": 1})";
  const std::vector<SizesSeen> all = sizes_from({layer, layer, layer});
  ASSERT_EQ(all.size(), 1U);
  EXPECT_THAT(all[0].dimensions, ElementsAre(InputDimension{"x", 1}));
  EXPECT_THAT(all[0].counts.at(1).sizes, ElementsAre(12));
  EXPECT_EQ(all[0].counts.at(1).calls, 6);
  EXPECT_FALSE(few_sizes_recur(all[0], 8));
}

TEST(AddSizes, LeavesOutSteadyAndDamagedEvents) {
  const std::string first = R"({"sizes": [4, 9], "calls": 5, "visits": 1})";
  EXPECT_TRUE(sizes_from({"", first, R"({"sizes": [4, 64], "calls": 5, "visits": 1})",
                          first + R"(, {"sizes": [4], "calls": 1})",
                          first + R"(, {"sizes": [4, "s0"], "calls": 1})"})
                  .empty());
}

TEST(PaddingOutput, NamesTheBucketsAndTheirPadding) {
  const JobFacts job = job_with_sizes({{"tokens", 1}, {"labels", 1}},
                                      {{{9, 8}, 5}, {{10, 9}, 5}, {{81, 80}, 5}, {{100, 99}, 5}});
  const std::vector<PaddingPlan> plans = plan_padding(job, {});
  TerminalPage page({.width = 500});
  print_padding(page, plans);
  EXPECT_THAT(page.text(),
              HasSubstr("For Net.forward, pad dimension 1 of tokens and labels (-1) to 10 or 100 "
                        "(seen: 4 sizes from 9 to 100). That takes 2 static versions, and over 20 "
                        "calls 9% of the elements are padding (50% with one version)."));

  JsonWriter json;
  json.object([&] { write_padding(json, plans); });
  const JsonValue root = JsonValue::parse(json.take()).value_or(JsonValue());
  const JsonValue& plan = root["padding"].items().at(0);
  EXPECT_EQ(plan["buckets"].items().at(0).items().at(1).integer(), 100);
  EXPECT_EQ(plan["options"].items().at(0)["padding_share"].number(), 0.5);
}

}  // namespace
}  // namespace compilescope
