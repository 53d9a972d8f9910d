#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <random>
#include <vector>

#include "fix/steps/decision.h"
#include "model/speedup.h"
#include "model/step_outcome.h"

namespace compilescope {
namespace {

constexpr int kSimulations = 2000;

constexpr auto kByStep = [](double ratio) { return ratio; };

// Pairs of runs whose ratios scatter around the true one.
class NoisyMachine {
 public:
  explicit NoisyMachine(double spread) : noise_(0, spread) {}

  double time(double true_ratio) { return true_ratio * std::exp(noise_(random_)); }

  // Whether the search, offered these changes one after the other, ends with a claim.
  bool claims_gain(const std::vector<double>& true_ratios) {
    double adopted = 1;
    bool has_adopted = false;
    for (const double ratio : true_ratios) {
      if (keeps(ratio, [](const auto& ratios) { return decide_to_adopt(ratios, kByStep, true); })) {
        adopted *= ratio;
        has_adopted = true;
      }
    }
    return has_adopted &&
           keeps(adopted, [](const auto& ratios) { return decide_to_claim(ratios, kByStep, 1); });
  }

  double share_of_claims(const std::vector<double>& true_ratios) {
    int claims = 0;
    for (int i = 0; i < kSimulations; ++i) {
      claims += claims_gain(true_ratios) ? 1 : 0;
    }
    return static_cast<double>(claims) / kSimulations;
  }

 private:
  template <typename Decide>
  bool keeps(double true_ratio, Decide decide) {
    std::vector<double> ratios{time(true_ratio)};
    while (decide(ratios) == Decision::kTimeAgain) {
      ratios.push_back(time(true_ratio));
    }
    return decide(ratios) == Decision::kKeep;
  }

  std::mt19937 random_{17};  // NOLINT(cert-msc32-c,cert-msc51-cpp): the test repeats itself.
  std::normal_distribution<double> noise_;
};

TEST(StepDecision, ClaimsNothingForIdleChangesHoweverManyAndHoweverNoisy) {
  for (const double spread : {0.01, 0.03, 0.1, 0.3, 0.7}) {
    for (const std::size_t changes : {1U, 10U}) {
      EXPECT_LT(NoisyMachine(spread).share_of_claims(std::vector<double>(changes, 1)), 0.035)
          << spread << ", " << changes;
    }
  }
}

TEST(StepDecision, FindsAGainThatStandsOutOfTheNoise) {
  EXPECT_GT(NoisyMachine(0.02).share_of_claims({1, 1.08, 1}), 0.95);
  EXPECT_GT(NoisyMachine(0.25).share_of_claims({1, 2, 1}), 0.95);
}

TEST(StepDecision, DropsTheHopelessAfterOnePair) {
  EXPECT_EQ(decide_to_adopt({0.99}, kByStep, true), Decision::kDrop);
  EXPECT_EQ(decide_to_adopt({1.5}, kByStep, true), Decision::kKeep);
  EXPECT_EQ(decide_to_adopt({1.5}, kByStep, false), Decision::kTimeAgain);
}

TEST(StepDecision, TakesAsManyPairsAsAskedFor) {
  EXPECT_EQ(decide_to_claim({2, 2, 2}, kByStep, 1), Decision::kKeep);
  EXPECT_EQ(decide_to_claim({2, 2, 2}, kByStep, 4), Decision::kTimeAgain);
  EXPECT_EQ(decide_to_claim({2, 2, 2, 2}, kByStep, 4), Decision::kKeep);
  EXPECT_FALSE(is_proved_gain({5}, kByStep));
}

TEST(StepDecision, WeighsByTheMerit) {
  const auto with_long_warmup = [](double ratio) { return 110 / (200 + 10 / ratio); };
  EXPECT_EQ(decide_to_adopt({3}, with_long_warmup, true), Decision::kDrop);
  EXPECT_EQ(decide_to_claim({3, 3, 3}, with_long_warmup, 1), Decision::kDrop);
}

TEST(Speedup, HasAnIntervalThatHoldsTheTruthNineteenTimesInTwenty) {
  NoisyMachine machine(0.2);
  for (const int pairs : {2, 3, 6, 10}) {
    int covered = 0;
    for (int i = 0; i < kSimulations; ++i) {
      std::vector<double> ratios(pairs);
      std::ranges::generate(ratios, [&] { return machine.time(1.5); });
      const Interval interval = *speedup_of(ratios).interval;
      covered += interval.low <= 1.5 && 1.5 <= interval.high ? 1 : 0;
    }
    EXPECT_NEAR(static_cast<double>(covered) / kSimulations, 0.95, 0.015) << pairs;
  }
  EXPECT_FALSE(speedup_of({1.5}).interval);
}

TEST(Speedup, ComparesEachStepWithItsTwin) {
  const std::vector<double> before{2, 20, 4, 200, 8, 6};
  const std::vector<double> after{1, 10, 2, 100, 900};  // One step is held up.
  EXPECT_DOUBLE_EQ(*ratio_of_steps(before, after), 2);
  EXPECT_FALSE(ratio_of_steps(before, std::vector<double>{1, 10, 2}));
}

TEST(Speedup, IsThatOfTheStepsThatTakeTheTime) {
  const std::vector<double> before{2, 2, 2, 2, 100, 100};
  const std::vector<double> after{1, 1, 1, 1, 200, 200};
  EXPECT_DOUBLE_EQ(*ratio_of_steps(before, after), 0.5);
}

TEST(StepComparison, BreaksEvenWhereTheSavedTimeEqualsTheAddedWarmUp) {
  StepComparison times{{lone_sample(0.5), 10}, {lone_sample(0.25), 40}, {.ratio = 2}};
  EXPECT_EQ(times.break_even_step(), 120);
  times.after.warmup_seconds = 5;
  EXPECT_EQ(times.break_even_step(), 0);
  times.speedup.ratio = 0.9;
  EXPECT_EQ(times.break_even_step(), std::nullopt);
  times = {{lone_sample(0.5), 10}, {lone_sample(0.25)}, {.ratio = 2}};
  EXPECT_EQ(times.break_even_step(), std::nullopt);
}

}  // namespace
}  // namespace compilescope
