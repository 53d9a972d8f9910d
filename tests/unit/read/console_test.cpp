#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.h"
#include "read/evidence_support.h"

namespace compilescope::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

std::vector<std::string> facts_in(std::string_view log) {
  return facts_of(read_text(log));
}

// Puts `prefix` before every line of `message`, as PyTorch does.
std::string logged(std::string_view prefix, std::string_view message) {
  std::string text;
  while (!message.empty()) {
    text += fmt::format("{}{}\n", prefix, consume_line(message));
  }
  return text;
}

constexpr std::string_view kRecompile =
    "Recompiling function blend in demo/net.py:12\n"
    "    triggered by the following guard failure(s):\n"
    "    - 0/0: gain == 3\n";

constexpr std::string_view kLimit =
    "torch._dynamo hit config.recompile_limit (8)\n"
    "   function: 'blend' (demo/net.py:12)\n"
    "   last reason: 0/7: gain == 3\n"
    "To log all recompilation reasons, use TORCH_LOGS=\"recompiles\".\n"
    "To diagnose recompilation issues, see https://example.invalid\n";

constexpr std::string_view kBackendFailure =
    "Traceback (most recent call last):\n"
    "  File \"/srv/train.py\", line 40, in main\n"
    "    loss = model(x)\n"
    "  File \"/opt/site-packages/torch/_dynamo/output_graph.py\", line 1446, in call\n"
    "    raise BackendCompilerFailed(self.compiler_fn, e) from e\n"
    "torch._dynamo.exc.BackendCompilerFailed: backend='inductor' raised:\n"
    "CppCompileError: C++ compile error\n"
    "\n"
    "Set TORCH_LOGS=\"+dynamo\" and TORCHDYNAMO_VERBOSE=1 for more information\n";

std::string glog(std::string_view lead, int pid, std::string_view context,
                 std::string_view message) {
  return logged(fmt::format("{}V0412 08:15:02.417000 {} torch/_dynamo/guards.py:2813] {} ", lead,
                            pid, context),
                message);
}

TEST(Console, ReadsEveryPrefixOfPyTorch) {
  for (const char* prefix : {
           "[rank1]:[2023-10-12 08:15:02,417] [0/1] torch._dynamo.guards.__recompiles: [DEBUG] ",
           "V0412 08:15:02.417000 140211873502016 torch/_dynamo/guards.py:1423] [__recompiles] ",
           "V0412 08:15:02.417000 4821 my env/torch/_dynamo/guards.py:1] [0/1_2] [__recompiles] ",
           "V0412 08:15:02.417000 torch/_dynamo/guards.py:2813] [!0/0/1] [__recompiles] ",
           ".../torch/_dynamo/guards.py:2772] [0/1] [__recompiles] ",
           "[0/1] [__recompiles] ",
           "[__recompiles] ",
           "",
       }) {
    EXPECT_THAT(facts_of(read_text(logged(prefix, kRecompile)).processes.at(0)),
                ElementsAre("recompile blend demo/net.py:12", "guard integer gain == 3"))
        << prefix;
  }
}

TEST(Console, TakesTheRankFromPyTorchAndNotFromTheLauncher) {
  EXPECT_EQ(read_text(glog("3: [default0]:[rank8]:", 1, "[0/1]", kRecompile)).processes.at(0).rank,
            8);
  EXPECT_EQ(read_text(glog("[rank0]:[rank8]:", 1, "[0/1]", kRecompile)).processes.at(0).rank, 8);
  EXPECT_EQ(read_text(glog("3: [default0]:", 1, "[0/1]", kRecompile)).processes.at(0).rank,
            std::nullopt);
}

TEST(Console, AProcessGainsItsRankWhenTheProcessGroupStarts) {
  const auto run =
      read_text(glog("", 7, "[0/1]", kRecompile) + glog("[rank2]:", 7, "[0/2]", kRecompile));
  ASSERT_EQ(run.processes.size(), 1U);
  EXPECT_EQ(run.processes[0].rank, 2);
  EXPECT_EQ(run.processes[0].compiles.size(), 2U);
}

TEST(Console, ReadsAPasteWithEachPrefixOnALineOfItsOwn) {
  const std::string log =
      logged("W0412 08:15:02.417000 4821 torch/_dynamo/convert_frame.py:964] [0/8]\n", kLimit);
  const auto run = read_text(log);
  EXPECT_EQ(facts_of(run), facts_in(kLimit));
  EXPECT_EQ(run.processes.at(0).compiles.at(0).function.line, 12);
  EXPECT_EQ(to_string(run.processes.at(0).compiles.at(0).id), "0/8");
}

TEST(Console, JoinsTheLinesThatAContainerRuntimeSplit) {
  const std::string log =
      "2026-04-12T08:15:02.417000000Z stderr P Recompil\n"
      "2026-04-12T08:15:02.417000000Z stdout F step 3\n"
      "2026-04-12T08:15:02.417000000Z stderr F ing function blend in demo/net.py:12\n"
      "2026-04-12T08:15:02.417000000Z stderr F     triggered by the following guard failure(s):\n"
      "2026-04-12T08:15:02.417000000Z stderr P     - 0/0: ga\n"
      "2026-04-12T08:15:02.417000000Z stderr F in == 3\n";
  EXPECT_EQ(facts_in(log), facts_in(kRecompile));
}

TEST(Console, JoinsTheLinesThatDockerSplit) {
  const std::string log = R"({"log":"Recompiling function ble","stream":"stderr"}
{"log":"nd in demo/net.py:12\n","stream":"stderr"}
{"log":"    - 0/0: gain == 3\n","stream":"stderr"}
)";
  EXPECT_EQ(facts_in(log), facts_in(kRecompile));
}

TEST(Console, AProgressBarMayPrecedeATrimmedPrefix) {
  EXPECT_EQ(facts_in(" 10%|#  | 1/10 [00:04<00:36]" + logged("[0/8] ", kLimit)), facts_in(kLimit));
}

TEST(Console, ReadsANotebooksOutput) {
  const std::string notebook =
      "{\n \"cells\": [\n" + replace_all(logged("  \"", kRecompile), "\n", "\\n\",\n") + " ]\n}\n";
  EXPECT_EQ(facts_of(read_evidence_in_memory({{"demo.ipynb", notebook}})), facts_in(kRecompile));
}

TEST(Console, ReadsTextCopiedFromAWebPage) {
  EXPECT_EQ(facts_in(replace_all(kRecompile, " ", "\u00a0")), facts_in(kRecompile));
}

TEST(Console, MetricsLoggedAsJsonDoNotMakeItATrace) {
  for (const std::string lead : {"", "0: "}) {
    EXPECT_EQ(facts_in(lead + "I0412 08:15:02.417000 4821 train.py:12] {\"loss\": 2.3}\n" +
                       std::string(kRecompile)),
              facts_in(kRecompile));
  }
}

TEST(Console, SaysThatRayDroppedLines) {
  const auto run = read_text(replace_all(glog("(Worker pid=7) ", 7, "[0/1]", kRecompile), "\n",
                                         "\x1b[32m [repeated 3x across cluster]\x1b[0m\n"));
  EXPECT_EQ(facts_of(run), facts_in(kRecompile));
  EXPECT_THAT(run.warnings.at(0).message, HasSubstr("RAY_DEDUP_LOGS=0"));
}

TEST(Console, ALimitWarningBelongsToTheRecompileBeforeIt) {
  const auto run = read_text(std::string(kRecompile) + std::string(kLimit));
  ASSERT_EQ(run.processes.at(0).compiles.size(), 1U);
  EXPECT_THAT(facts_of(run),
              ElementsAre(StartsWith("recompile"), StartsWith("guard"), "limit recompile_limit 8"));
}

TEST(Console, AFatalLimitIsOneEvent) {
  const std::string raised =
      "Traceback (most recent call last):\n"
      "  File \"/srv/train.py\", line 40, in main\n"
      "torch._dynamo.exc.Unsupported: Dynamo recompile limit exceeded\n"
      "\nThe above exception was the direct cause of the following exception:\n\n"
      "Traceback (most recent call last):\n"
      "  File \"/srv/train.py\", line 40, in main\n"
      "torch._dynamo.exc.FailOnRecompileLimitHit: Hard failure due to fullgraph=True\n";
  const auto run = read_text(glog("[rank2]:", 7, "[0/8]", kLimit) + logged("[rank2]: ", raised));
  ASSERT_EQ(run.processes.size(), 1U);
  ASSERT_EQ(run.processes[0].compiles.size(), 1U);
  EXPECT_EQ(run.processes[0].compiles[0].limit_hit.value_or(LimitHit()).was_fatal, true);
}

TEST(Console, ReadsAnErrorThatEndedTheJobOnceThoughTheLauncherRepeatsIt) {
  const auto run = read_text(logged("[rank1]: ", kBackendFailure) +
                             "Root Cause:\n  traceback : " + logged("  ", kBackendFailure));
  ASSERT_THAT(facts_of(run), ElementsAre("rank 1: failure BackendCompilerFailed"));
  const CompileFailure failure = run.processes[0].compiles[0].failure.value_or(CompileFailure());
  EXPECT_EQ(failure.reason, "backend='inductor' raised:\nCppCompileError: C++ compile error");
  EXPECT_EQ(short_place(*innermost_user_line(failure.stack)), "train.py:40");
  EXPECT_EQ(failure.was_fatal, true);
}

TEST(Console, ReadsAnErrorThatWasSuppressed) {
  const std::string message = fmt::format(
      "WON'T CONVERT blend C:\\my demo\\net.py line 12 \ndue to: \n{0}\n{0}", kBackendFailure);
  for (const std::string& log : {message, glog("", 7, "[0/0]", message)}) {
    const auto run = read_text(log);
    ASSERT_THAT(facts_of(run), ElementsAre("failure BackendCompilerFailed"));
    const Compile& compile = run.processes[0].compiles[0];
    EXPECT_EQ(compile.function, (Location{"C:\\my demo\\net.py", 12, "blend"}));
    EXPECT_EQ(compile.failure.value_or(CompileFailure()).was_fatal, false);
  }
}

TEST(Console, ReadsPytestsAccountOfAnErrorOnce) {
  EXPECT_THAT(
      facts_in("E   torch._dynamo.exc.TorchRuntimeError: Failed running matmul\n"
               "E   \n"
               "E   from user code:\n"
               "E      File \"/srv/net.py\", line 9, in blend\n"
               "FAILED test_net.py::test - torch._dynamo.exc.TorchRuntimeError: Failed...\n"),
      ElementsAre("failure TorchRuntimeError"));
}

TEST(Console, ReadsTheBreaksOfTorch21And26) {
  EXPECT_THAT(
      facts_in(logged(
          "[2023-10-12 08:15:02,417] [2/0] torch._dynamo.symbolic_convert.__graph_breaks: [DEBUG] ",
          "Graph break: Tensor.item from user code at:\n"
          "  File \"demo/net.py\", line 14, in blend\n    n = x.item()\n")),
      ElementsAre("break scalar_read net.py:14 Tensor.item"));
  EXPECT_THAT(
      facts_in("Graph break in user code at demo/net.py:14\nReason: Unsupported: Tensor.item\n"
               "User code traceback:\n  File \"demo/net.py\", line 14, in blend\n"
               "Graph break (details suppressed) in user code at demo/net.py:14\n"
               "Reason: Unsupported: Tensor.item\n"),
      ElementsAre("break scalar_read net.py:14 Tensor.item",
                  "break scalar_read net.py:14 Tensor.item"));
}

TEST(Console, ReadsTheResumeFunctionsOfTorch21) {
  EXPECT_THAT(
      facts_in("('Recompiling function <resume in blend> in demo/net.py:14', "
               "\"triggered by the following guard failure: L['n'] == 3\")\n"),
      ElementsAre("recompile <resume in blend> demo/net.py:14", "guard integer L['n'] == 3"));
}

TEST(Console, EnginesThatRunTogetherAreOneRunThoughEachIsRank0) {
  const std::string first = glog("[rank0]:", 7, "[0/1]", kRecompile);
  const std::string second = glog("[rank0]:", 8, "[0/1]", kRecompile);
  EXPECT_EQ(read_text(first + second).processes.size(), 2U);
  EXPECT_EQ(read_text(first + replace_all(second, "08:15", "08:25")).processes.size(), 1U);
}

TEST(Console, ReadsTheWarningAboutABuiltinWhereNoBreakIsLogged) {
  EXPECT_THAT(
      facts_in(
          "/opt/site-packages/torch/_dynamo/variables/functions.py:725: UserWarning: Graph break "
          "due to unsupported builtin None.pybind11_object.__new__. This function is either\n"),
      ElementsAre(StartsWith("break extension nowhere")));
}

TEST(Console, AListBelowAPasteHoldsNoReasons) {
  EXPECT_EQ(
      facts_in(
          "Recompiling function f in a.py:1\n    triggered by the following guard failure(s):\n"
          "    - L['n'] == 3\n\nVersions:\n- torch 2.4\n")
          .size(),
      2U);
}

TEST(Console, OtherErrorsAndQuotedMessagesAreNoEvidence) {
  EXPECT_THROW(
      read_text("Traceback (most recent call last):\n  File \"a.py\", line 1, in f\nKeyError: 3\n"),
      Error);
  EXPECT_THROW(read_text("log.debug(f\"Recompiling function {name} in {file}\")\n"), Error);
  EXPECT_THROW(read_text("Graph breaks are slow, and Recompiling functions is too.\n"), Error);
}

TEST(Console, OneProcessInTwoFilesIsCountedOnce) {
  const std::string first = glog("[rank0]:", 7, "[0/1]", kRecompile);
  const std::string second = glog("[rank0]:", 7, "[0/8]", kLimit);
  const std::string both = logged("[default0]:", first + second);
  const auto expected = facts_in(both);
  EXPECT_EQ(facts_of(read_evidence_in_memory({{"tee/stderr.log", first}, {"job.out", both}})),
            expected);
  EXPECT_EQ(facts_of(read_evidence_in_memory({{"job.log.1", first}, {"job.log", second}})),
            expected);
}

TEST(Join, AConsoleAddsNothingToATraceThatLogsBreaks) {
  for (const char* name : {"2.8/moe_routing", "2.13/sharded_hooks_stage3", "2.14/failures"}) {
    const RecordedFiles recorded = recorded_files(name);
    std::vector<NamedBytes> files;
    files.reserve(recorded.traces.size() + 1);
    for (const auto& [file, bytes] : recorded.traces) {
      files.push_back({file, bytes});
    }
    const auto alone = read_evidence_in_memory(files);
    files.push_back({"console.txt", recorded.console});
    const auto joined = read_evidence_in_memory(files);
    ASSERT_EQ(joined.processes.size(), alone.processes.size()) << name;
    EXPECT_EQ(facts_of(joined).size(), facts_of(alone).size()) << name;
    EXPECT_TRUE(joined.processes[0].has_console && joined.processes[0].has_trace) << name;
  }
}

}  // namespace
}  // namespace compilescope::test
