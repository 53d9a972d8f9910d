#include "rules/steps.h"

#include <gtest/gtest.h>

#include <map>
#include <string_view>
#include <vector>

#include "model/runtime.h"
#include "rules/diagnose.h"

namespace compilescope {
namespace {

// One letter a step: c compiles for 10 s, b compiles a backward graph likewise, s autotunes
// likewise, p is profiled and takes 3 s, and a dot takes 1 s. So does a comma, which goes on with
// the request before it. F is a fold of a thousand steps of 2 s.
Process process_with(std::string_view pattern, StepSource source = StepSource::kOptimizer) {
  ProcessRecording recording{.step_source = source};
  for (const char letter : pattern) {
    const int count = letter == 'F' ? 1000 : 1;
    const std::map<char, double> seconds = {{'.', 1}, {',', 1}, {'p', 3}, {'F', 2000}};
    recording.steps.push_back({.index = count_steps(recording.steps),
                               .seconds = seconds.contains(letter) ? seconds.at(letter) : 10,
                               .compiles = letter == 'c' ? 1 : 0,
                               .compiled_backward = letter == 'b',
                               .is_profiled = letter == 'p',
                               .has_setup = letter == 's',
                               .count = count,
                               .continuations = letter == ',' ? 1 : 0});
  }
  return {.recording = std::make_shared<const ProcessRecording>(recording)};
}

StepSummary summary_of(std::string_view pattern) {
  return *summarize_steps({.processes = {process_with(pattern)}});
}

TEST(Steps, WarmUpEndsAtTheFirstQuietStretch) {
  EXPECT_EQ(summary_of("c....").steady_from, 1);
  EXPECT_EQ(summary_of("c.b...").steady_from, 3);
  EXPECT_EQ(summary_of("c.b...").warmup_seconds, 21);
  EXPECT_EQ(summary_of("cc.").steady_from, 2);
  EXPECT_FALSE(summary_of("c.c.c").steady_from);
  EXPECT_FALSE(summary_of("c").warmup_seconds);
}

TEST(Steps, LateAndProfiledStepsStayOutOfTheSteadyTime) {
  const StepSummary summary = summary_of("c..pppppc.c");

  EXPECT_EQ(summary.late_compile_steps, (std::vector{8, 10}));
  EXPECT_EQ(summary.steady_step_seconds, 1);
  EXPECT_EQ(summary.steady_steps, 3);
}

TEST(Steps, AutotuningAndRecordingAreNotSteady) {
  const StepSummary summary = summary_of("cs...sssss");

  EXPECT_EQ(summary.steady_from, 2);
  EXPECT_EQ(summary.steady_step_seconds, 1);
  EXPECT_EQ(summary.late_setup_seconds, 50);
  EXPECT_TRUE(summary.late_compile_steps.empty());
}

TEST(Steps, ARunGoesAsItsSlowestTrainerDoes) {
  const auto summary =
      summarize_steps({.processes = {process_with("c....."), process_with("c.c..."),
                                     process_with("ccccccccc", StepSource::kCalls)}});

  EXPECT_EQ(summary->steps, 6);
  EXPECT_EQ(summary->steady_from, 3);
}

TEST(Steps, ARequestIsQuietOnlyAsAWhole) {
  EXPECT_EQ(summary_of("c,,,,c,,,,").steady_from, 6);
  EXPECT_FALSE(summary_of("c,.,.,.,").is_settled);
  EXPECT_EQ(summary_of("c,.,.,.,c,").late_compile_steps, std::vector{8});
  EXPECT_TRUE(summary_of("c...").is_settled);
  EXPECT_FALSE(summary_of("c..").is_settled);
}

TEST(Steps, RanksMayFoldDifferentSteps) {
  const auto summary =
      summarize_steps({.processes = {process_with("c...FF."), process_with("c...F.cF")}});

  EXPECT_EQ(summary->steps, 2006);
  EXPECT_EQ(summary->late_compile_steps, std::vector{1005});
  EXPECT_EQ(summary->late_seconds, 10);
  EXPECT_EQ(summary->steady_step_seconds, 1);
  EXPECT_EQ(summary->steady_steps, 3);
}

EagerComparison compared(std::string_view pattern, const std::vector<double>& eager) {
  const Report report =
      diagnose({.processes = {process_with(pattern)},
                .job = std::make_shared<const Job>(Job{.eager_step_seconds = eager})});
  return report.runtime->eager.value_or(EagerComparison());
}

TEST(Steps, CompilingIsRepaidWhenTheTwoRunsHaveTakenEquallyLong) {
  // After 18 steps: 10 + 17 × 1 = 18 × 1.5.
  EXPECT_EQ(compared("c.....", std::vector(6, 1.5)).repaid_at_step, 18);
  EXPECT_EQ(compared("c.....", std::vector(6, 1.5)).speedup.median, 1.5);
  EXPECT_EQ(compared("c.....", std::vector(6, 0.5)).speed, Speed::kSlower);
  EXPECT_FALSE(compared("c.....", std::vector(6, 0.5)).repaid_at_step);
  EXPECT_EQ(compared("c....", {1, 0.8, 1.3, 0.9, 1.2}).speed, Speed::kNoDifference);
}

TEST(Steps, TheHostsTimesOfAGpuJobGiveNoVerdict) {
  for (const std::string_view device : {"cpu", "cuda:1"}) {
    Process process = process_with("c.....");
    const auto facts = std::make_shared<const TensorFacts>(TensorFacts{.device = device});
    process.compiles.push_back({.inputs = {{"L['x']", facts}}});
    const Report report = diagnose(
        {.processes = {process},
         .job = std::make_shared<const Job>(Job{.eager_step_seconds = std::vector(6, 9.0)})});

    EXPECT_EQ(report.steps->clock, device == "cpu" ? StepClock::kHost : StepClock::kLaunches);
    EXPECT_EQ(report.runtime->eager->speed, device == "cpu" ? Speed::kFaster : Speed::kUnknown);
  }
}

}  // namespace
}  // namespace compilescope
