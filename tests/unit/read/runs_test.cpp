#include "read/runs.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.h"

namespace compilescope {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Process traced(std::optional<int> rank, int pid, const std::string& date,
               const std::string& folder = "logs") {
  return {.rank = rank,
          .pid = pid,
          .files = {folder + "/" + std::to_string(pid) + ".log"},
          .first_logged = date,
          .last_logged = date,
          .has_trace = true};
}

std::vector<std::int64_t> chosen_pids(std::vector<Process> processes,
                                      const RunChoice& choice = {}) {
  compilescope::Run run{.processes = std::move(processes)};
  choose_run(choice, run);
  std::vector<std::int64_t> pids;
  pids.reserve(run.processes.size());
  for (const Process& process : run.processes) {
    pids.push_back(process.pid.value_or(0));
  }
  return pids;
}

// The second run has more ranks, a new one starts first, and each run has a process without a rank.
std::vector<Process> two_runs() {
  return {traced(0, 10, "0412 08:00:01"), traced({}, 11, "0412 08:00:05"),
          traced(1, 20, "0412 08:10:00"), traced(0, 21, "0412 08:10:01"),
          traced({}, 22, "0412 08:09:58")};
}

TEST(Runs, TheLatestIsReadUnlessTheUserChooses) {
  EXPECT_THAT(chosen_pids(two_runs()), ElementsAre(20, 21, 22));
  EXPECT_THAT(chosen_pids(two_runs(), {.number = 1}), ElementsAre(10, 11));
  EXPECT_EQ(chosen_pids(two_runs(), {.takes_all = true}).size(), 5U);
  EXPECT_THROW(chosen_pids(two_runs(), {.number = 3}), Error);
}

TEST(Runs, SaysWhatWasLeftOutAndDropsItsWarnings) {
  compilescope::Run run{.processes = two_runs(),
                        .warnings = {{WarningKind::kDamaged, "cut", "logs/10.log"}}};
  choose_run({}, run);
  ASSERT_EQ(run.warnings.size(), 1U);
  EXPECT_THAT(run.warnings[0].message, HasSubstr("2 runs (1: 04-12 08:00:01, 2 processes; 2:"));
}

TEST(Runs, JanuaryFollowsDecember) {
  EXPECT_THAT(chosen_pids({traced(0, 1, "0101 00:10:00"), traced(0, 2, "1231 23:00:00")}),
              ElementsAre(1));
}

TEST(Runs, FoldersKeepSimultaneousRunsApart) {
  EXPECT_THAT(chosen_pids({traced(0, 1, "0412 08:00:00", "a"), traced(1, 2, "0412 08:00:09", "a"),
                           traced(0, 3, "0412 08:00:01", "b"), traced(1, 4, "0412 08:00:02", "b")}),
              ElementsAre(3, 4));
}

TEST(Runs, ProcessesWithoutARankAreAllReadWithAWarningIfFarApart) {
  compilescope::Run near{
      .processes = {traced({}, 1, "0412 08:00:00"), traced({}, 2, "0412 08:20:00")}};
  choose_run({}, near);
  EXPECT_THAT(near.warnings, IsEmpty());
  compilescope::Run far{
      .processes = {traced({}, 1, "0412 08:00:00"), traced({}, 2, "0415 08:00:00")}};
  choose_run({}, far);
  EXPECT_EQ(far.processes.size(), 2U);
  EXPECT_THAT(far.warnings.at(0).message, HasSubstr("far apart"));
}

TEST(Runs, OfTwoCopiesTheFullerIsKept) {
  compilescope::Run run{
      .processes = {traced(0, 1, "0412 08:00:00", "cut"), traced(0, 1, "0412 08:00:00", "whole")}};
  run.processes[0].compiles.resize(1);
  run.processes[1].compiles.resize(2);
  drop_copies(run);
  ASSERT_EQ(run.processes.size(), 1U);
  EXPECT_THAT(run.processes[0].files, ElementsAre("whole/1.log"));
}

}  // namespace
}  // namespace compilescope
