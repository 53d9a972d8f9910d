#include "experiment/results.h"

#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <utility>
#include <vector>

namespace compilescope {
namespace {

using Job = std::vector<Results>;
using Values = std::vector<double>;

Job with_losses(const Values& losses, std::vector<std::string> formats = {"float32"}) {
  Results results{.formats = std::move(formats), .has_graphs = true};
  for (const double loss : losses) {
    results.losses.push_back(
        {.tensors = {{.values = {loss}}}, .step = static_cast<int>(results.losses.size())});
  }
  return {results};
}

Job with_gradients(Job job, int backward, const Values& first, const Values& last) {
  job[0].parameter_names = {{"first.weight"}, {"last.weight"}};
  job[0].gradients[backward] = {.tensors = {{.values = first}, {.values = last}}, .step = backward};
  return job;
}

Job with_output(const std::string& function, const Values& values) {
  return {{.outputs = {{.tensors = {{.values = values}}, .function_name = function}}}};
}

// A large and a small tensor of ones, each moved by its own step.
Job trained(double large_step, double small_step) {
  Job job = with_losses({1});
  job[0].parameters[0].tensors = {{.values = {1, 1}, .elements = 1000}, {.values = {1, 1}}};
  job[0].parameters[5].tensors = {{.values = {1 + large_step, 1 - large_step}, .elements = 1000},
                                  {.values = {1 + small_step, 1}}};
  return job;
}

ResultCheck check(const Job& reference, const Job& trial) {
  return compare_results(reference, trial, nullptr);
}

Agreement agreement(const Job& reference, const Job& trial) {
  return check(reference, trial).agreement;
}

TEST(CompareResults, AllowsRoundingAndNoMore) {
  const Job reference = with_losses({2, 1});
  EXPECT_EQ(agreement(reference, with_losses({2, 1.000001})), Agreement::kSame);
  EXPECT_EQ(check(reference, with_losses({2, 1.001})).detail, "loss 1 is 1.001 instead of 1");
  EXPECT_EQ(agreement(reference, with_losses({2, NAN})), Agreement::kDifferent);
  EXPECT_EQ(agreement(reference, with_losses({})), Agreement::kDifferent);
  EXPECT_EQ(agreement(reference, {}), Agreement::kDifferent);
}

TEST(CompareResults, ComparesTheStepsThatBothRunsTook) {
  EXPECT_EQ(agreement(with_losses({3, 2, 1}), with_losses({3, 2})), Agreement::kSame);
  EXPECT_EQ(agreement(with_losses({3, 2}), with_losses({3, 2, 1})), Agreement::kSame);
}

TEST(CompareResults, AllowsTheRoundingThatAChangeIsMeantToBring) {
  Job trial = with_losses({2, 1.002}, {"float32", "tf32"});
  trial[0].precision_settings = "tf32";
  EXPECT_EQ(compare_results(with_losses({2, 1}), trial, nullptr, "tf32").agreement,
            Agreement::kSame);
  trial[0].losses[1].tensors[0].values = {1.02};
  EXPECT_EQ(compare_results(with_losses({2, 1}), trial, nullptr, "tf32").agreement,
            Agreement::kDifferent);
}

TEST(CompareResults, LooksPastAFunctionThatAChangeCompilesToo) {
  const auto calls = [](const std::vector<std::pair<std::string, int>>& functions_and_steps) {
    Job job(1);
    for (const auto& [function, step] : functions_and_steps) {
      job[0].outputs.push_back(
          with_output(function, {function == "model" ? 1.0 : 7.0})[0].outputs[0]);
      job[0].outputs.back().step = step;
    }
    return job;
  };
  const Job reference = calls({{"model", 0}, {"model", 1}});
  const Job once = calls({{"model", 0}, {"decode", 0}, {"model", 1}, {"decode", 1}});
  const Job twice = calls({{"model", 0}, {"decode", 0}, {"decode", 1}, {"model", 2}});
  EXPECT_EQ(agreement(reference, once), Agreement::kSame);
  EXPECT_TRUE(has_new_outputs(reference, once));
  EXPECT_FALSE(has_new_outputs(reference, reference));
  EXPECT_TRUE(count_steps_alike(reference, once));
  EXPECT_FALSE(count_steps_alike(reference, twice));
}

TEST(CompareResults, FollowsTheArithmeticOfTheReference) {
  const Job rounded = with_losses({2, 1.004}, {"float32", "bfloat16"});
  EXPECT_EQ(agreement(with_losses({2, 1}, {"bfloat16", "float32"}), rounded), Agreement::kSame);
  EXPECT_EQ(agreement(with_losses({2, 1}), rounded), Agreement::kDifferent);
}

TEST(CompareResults, AllowsTf32OnlyWhereTheReferenceDid) {
  Job trial = with_losses({2, 1.002}, {"float32", "tf32"});
  EXPECT_EQ(agreement(with_losses({2, 1}), trial), Agreement::kSame);
  trial[0].precision_settings = "tf32";
  EXPECT_EQ(agreement(with_losses({2, 1}), trial), Agreement::kDifferent);
}

TEST(CompareResults, AllowsTheJobsOwnNoise) {
  const Job one = with_losses({2, 1});
  const Job other = with_losses({2, 1.001});
  EXPECT_EQ(compare_results(one, with_losses({2, 0.998}), &other).agreement, Agreement::kSame);
  EXPECT_EQ(compare_results(one, with_losses({2, 0.9}), &other).agreement, Agreement::kDifferent);
}

TEST(CompareResults, VerifiesNothingWithoutEvidence) {
  const Job one = with_losses({2, 1});
  const Job other = with_losses({3, 2});
  EXPECT_EQ(compare_results(one, one, &other).agreement, Agreement::kNotVerified);
  EXPECT_EQ(agreement({}, {}), Agreement::kNotVerified);
  EXPECT_EQ(agreement(with_losses({NAN}), with_losses({NAN})), Agreement::kNotVerified);
}

TEST(CompareResults, ComparesGradients) {
  const auto job = [](const Values& first) {
    return with_gradients(with_losses({1}), 0, first, {1, -1});
  };
  EXPECT_EQ(check(job({1, 2}), job({1, 2.001})).detail, "the losses and gradients match");
  EXPECT_EQ(check(job({1, 2}), job({1, 1.5})).detail,
            "at step 0, the gradient of first.weight holds 1.5 instead of 2");
  EXPECT_EQ(check(job({1e-9, 0}), job({})).detail,
            "at step 0, the gradient of first.weight is None");
  EXPECT_EQ(agreement(job({}), job({0, 0})), Agreement::kSame);
  EXPECT_EQ(agreement(job({1e-9, 0}), job({0, -2e-9})), Agreement::kSame);
  EXPECT_EQ(agreement(job({1, 2}), job({1, INFINITY})), Agreement::kDifferent);
}

TEST(CompareResults, TakesAScalersOverflowForNoFault) {
  const auto scaled = [](const Values& losses, const Values& first, const Values& last) {
    return with_gradients(with_losses(losses, {"float16"}), 0, first, last);
  };
  const Job reference = scaled({1024, 1000}, {65000, 1}, {1, 2});
  const ResultCheck parted = check(reference, scaled({1024, 520}, {INFINITY, 1}, {1, 2}));
  EXPECT_EQ(parted.agreement, Agreement::kSame);
  EXPECT_TRUE(parted.detail.ends_with("until step 0, where only one run overflows in float16"));
  EXPECT_EQ(agreement(reference, scaled({1024, 520}, {NAN, 1}, {NAN, 2})), Agreement::kNotVerified);
  EXPECT_EQ(agreement(reference, scaled({1024, 500}, {65000, 1}, {1, 2})), Agreement::kDifferent);
}

TEST(CompareResults, ComparesOutputsOfTheSameFunctionOnly) {
  const Job reference = with_output("Model.forward", {1, -1e38});
  EXPECT_EQ(agreement(reference, with_output("wrapper", {1, -1e38})), Agreement::kSame);
  EXPECT_EQ(agreement(reference, with_output("Model.forward", {2, -1e38})), Agreement::kDifferent);
  EXPECT_EQ(agreement(reference, with_output("Block.forward", {2, 3})), Agreement::kNotVerified);
}

TEST(CompareResults, ComparesHowParametersMoved) {
  const Job reference = trained(1e-4, 1e-4);
  EXPECT_EQ(agreement(reference, trained(1.001e-4, 1e-4)), Agreement::kSame);
  EXPECT_EQ(agreement(reference, trained(2e-4, 1e-4)), Agreement::kDifferent);
  EXPECT_EQ(agreement(reference, trained(1e-4, -1e-4)), Agreement::kSame);
  EXPECT_EQ(agreement(trained(1e-4, 4e-4), trained(1e-4, 0)), Agreement::kDifferent);
}

}  // namespace
}  // namespace compilescope
