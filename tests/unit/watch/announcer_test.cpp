#include "watch/announcer.h"

#include <gtest/gtest.h>

#include <memory>
#include <vector>

#include "model/recording.h"

namespace compilescope {
namespace {

Compile compile_of(const char* function, int frame, double start) {
  return {.id = {.frame = frame, .number = 0},
          .function = {"model.py", frame + 1, function},
          .outcome = Outcome::kCompiled,
          .start = start,
          .phases = Phases{.dynamo = 1}};
}

Process traced(int rank, std::vector<Compile> compiles) {
  return {.rank = rank,
          .pid = 100 + rank,
          .files = {fmt::format("rank_{}.log", rank)},
          .has_trace = true,
          .compiles = std::move(compiles)};
}

const Compile kForward = compile_of("forward", 0, 10);
const Compile kEvaluate = compile_of("evaluate", 1, 20);

TEST(Announcer, ARankIsAloneOnlyIfTheOthersDoNotFollowAtOnce) {
  const compilescope::Run ahead{
      .processes = {traced(0, {kForward, kEvaluate}), traced(1, {kForward})}};
  const compilescope::Run level{
      .processes = {traced(0, {kForward, kEvaluate}), traced(1, {kForward, kEvaluate})}};
  Announcer followed({});
  EXPECT_EQ(followed.announce(ahead, JobState::kRunning, 0).size(), 2U);
  EXPECT_TRUE(followed.is_holding());
  Announcer alone = followed;

  const std::vector<WatchEvent> both = followed.announce(level, JobState::kRunning, 0.1);
  ASSERT_EQ(both.size(), 2U);
  EXPECT_TRUE(both[0].waiting_ranks.empty());

  const std::vector<WatchEvent> one = alone.announce(ahead, JobState::kRunning, 1);
  ASSERT_EQ(one.size(), 1U);
  EXPECT_EQ(one[0].waiting_ranks, std::vector{1});
  EXPECT_FALSE(alone.is_holding());
}

TEST(Announcer, ALongCompileIsNoQuietTime) {
  Announcer announcer({.quiet_seconds = 5});
  EXPECT_FALSE(announcer.announce_quiet(false, 100));  // Nothing has been compiled yet.
  announcer.announce({.processes = {traced(0, {kForward})}}, JobState::kRunning, 100);

  EXPECT_FALSE(announcer.announce_quiet(true, 200));
  EXPECT_FALSE(announcer.announce_quiet(false, 204));
  EXPECT_TRUE(announcer.announce_quiet(false, 205));
  EXPECT_FALSE(announcer.announce_quiet(false, 300));
}

TEST(Announcer, AFunctionThatIsFirstCompiledLateHasNoCause) {
  Announcer announcer({.quiet_seconds = 5});
  const std::vector<WatchEvent> events =
      announcer.announce({.processes = {traced(0, {kForward, kEvaluate})}}, JobState::kEnded, 0);

  ASSERT_EQ(events.size(), 4U);
  EXPECT_EQ(events[2].kind, WatchEventKind::kLateCompile);
  EXPECT_FALSE(events[2].cause);
  EXPECT_EQ(announcer.totals().late_first_compiles, 1);
}

}  // namespace
}  // namespace compilescope
