#include "compare/changes.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "compare/baseline.h"

namespace compilescope {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::IsEmpty;

Snapshot with_finding(std::string rule, std::int64_t count, std::map<int, std::int64_t> lower = {},
                      std::vector<int> ranks = {0, 1}) {
  return {
      .ranks = std::move(ranks),
      .findings = {
          {.id = "a", .rule = std::move(rule), .count = count, .lower_ranks = std::move(lower)}}};
}

auto is_only(Trend trend) {
  return Field(&Changes::findings, ElementsAre(Field(&FindingChange::trend, trend)));
}

FunctionRecord entry_point(std::string name, std::int64_t ops, std::string file = "a.py") {
  return {.file = std::move(file), .name = std::move(name), .ops = ops, .is_entry_point = true};
}

std::vector<std::string> lost(std::vector<FunctionRecord> before,
                              std::vector<FunctionRecord> after) {
  std::vector<std::string> names;
  for (const LostFunction& one :
       compare_snapshots({.functions = std::move(before)}, {.functions = std::move(after)})
           .lost_functions) {
    names.push_back(one.function.name);
  }
  return names;
}

TEST(Changes, ARiseOnOneRankIsWorseThoughTheSumFalls) {
  const Changes changes = compare_snapshots(with_finding("recompile", 9, {{0, 1}}),
                                            with_finding("recompile", 3, {{0, 2}}));
  ASSERT_THAT(changes, is_only(Trend::kWorse));
  EXPECT_EQ(changes.findings[0].rank, 0);
  EXPECT_EQ(changes.findings[0].new_count, 2);
}

TEST(Changes, MoreRanksAreNotWorse) {
  EXPECT_THAT(compare_snapshots(with_finding("recompile", 2),
                                with_finding("recompile", 2, {}, {0, 1, 2, 3}))
                  .findings,
              IsEmpty());
}

TEST(Changes, FallingBackOutweighsTheCount) {
  const Snapshot split = with_finding("graph-break", 5);
  const Snapshot eager = with_finding("eager-fallback", 1);
  EXPECT_THAT(compare_snapshots(split, eager), is_only(Trend::kWorse));
  EXPECT_THAT(compare_snapshots(eager, split), is_only(Trend::kBetter));
}

TEST(LostFunctions, AnEntryPointThatVanishesIsLost) {
  EXPECT_THAT(lost({entry_point("f", 3), entry_point("g", 3)}, {entry_point("g", 3)}),
              ElementsAre("f"));
}

TEST(LostFunctions, AFallbackIsLostHoweverMuchElseIsCaptured) {
  EXPECT_THAT(lost({entry_point("f", 3)},
                   {{.file = "a.py", .name = "f", .runs_eagerly = true}, entry_point("g", 50)}),
              ElementsAre("f"));
}

TEST(LostFunctions, RenamingMovingAndInliningLoseNothing) {
  EXPECT_THAT(lost({entry_point("f", 9)}, {entry_point("renamed", 4)}), IsEmpty());
  EXPECT_THAT(lost({entry_point("f", 9)}, {entry_point("f", 9, "moved.py")}), IsEmpty());
  EXPECT_THAT(lost({entry_point("f", 9), {.file = "a.py", .name = "callee", .ops = 2}},
                   {entry_point("f", 5)}),
              IsEmpty());
}

TEST(LostFunctions, AClassNameThatOnlyOneSideKnowsIsNoChange) {
  EXPECT_THAT(lost({entry_point("Net.forward", 9)}, {entry_point("forward", 5)}), IsEmpty());
  EXPECT_THAT(lost({entry_point("A.forward", 9), entry_point("B.forward", 9)},
                   {entry_point("A.forward", 9)}),
              ElementsAre("B.forward"));
}

TEST(Baseline, AnySnapshotComesBackFromItsFileUnchanged) {
  std::mt19937 random(1);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  const auto name = [&] {
    return std::string(1, "ab\"\\\n<"[below(6)]) + std::to_string(random());
  };
  for (int round = 0; round < 100; ++round) {
    Snapshot snapshot{.ranks = {0, 1, 2}};
    for (int i = below(5); i > 0; --i) {
      snapshot.findings.push_back(
          {name(), "recompile", name(), name(), name(), 5 + below(9), {{below(3), below(5)}}});
      snapshot.functions.push_back({name(), name(), below(9), below(2) == 0, below(2) == 0});
    }
    const std::string text = baseline_text({{"label", snapshot}});
    const Baseline stored = parse_baseline(text, "baseline.json");
    const Changes changes = compare_snapshots(stored.at("label"), snapshot);
    EXPECT_THAT(changes.findings, IsEmpty());
    EXPECT_THAT(changes.lost_functions, IsEmpty());
    EXPECT_EQ(baseline_text(stored), text);
  }
}

}  // namespace
}  // namespace compilescope
