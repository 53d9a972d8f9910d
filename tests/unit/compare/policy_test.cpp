#include "compare/policy.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.h"
#include "compare/policy_file.h"

namespace compilescope {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

std::string error_in(std::string_view text) {
  try {
    parse_policy(text, "c.toml");
  } catch (const Error& error) {
    return std::string(error.what()) + " " + error.next_step();
  }
  return "no error";
}

bool ignores_path(std::string pattern, std::string_view file) {
  return Ignore{.path = std::move(pattern)}.matches("graph-break", file, "id");
}

TEST(PolicyFile, ReadsEveryKey) {
  const Policy policy = parse_policy(R"(
      schema = 1
      baseline = "base.json"
      [budget]
      break_sites = 1
      recompiles = 2
      late_recompiles = 3
      late_after_step = 4
      eager_functions = 5
      compile_seconds = 6
      [[ignore]]
      rule = "recompile"
      path = "legacy"
      id = "abc"
      reason = "why")",
                                     "ci/compilescope.toml");
  EXPECT_EQ(policy.baseline, "ci/base.json");
  EXPECT_EQ(policy.budgets, (Budgets{1, 2, 3, 4, 5, 6}));
  ASSERT_EQ(policy.ignores.size(), 1U);
  EXPECT_EQ(policy.ignores[0].describe(), R"(rule = "recompile", path = "legacy", id = "abc")");
}

TEST(PolicyFile, TakesAByteOrderMarkAndWindowsLineEnds) {
  EXPECT_EQ(parse_policy("\xEF\xBB\xBF[budget]\r\nrecompiles = 2\r\n", "c.toml").budgets.recompiles,
            2);
}

TEST(PolicyFile, NamesTheLineAndTheNearestName) {
  EXPECT_THAT(error_in("\n[budgets]"), AllOf(StartsWith("c.toml:2:"), HasSubstr("mean 'budget'")));
  EXPECT_THAT(error_in("[budget]\nmax-break-sites = 1"), HasSubstr("mean 'break_sites'"));
  EXPECT_THAT(error_in("recompiles = 1"), HasSubstr("belongs in the table 'budget'"));
  EXPECT_THAT(error_in("[budget]\nbaseline = 'x'"), HasSubstr("belongs at the top"));
  EXPECT_THAT(error_in("[[ignore]]\nreason = 'x'\nrule = 'graphbreak'"),
              AllOf(StartsWith("c.toml:3:"), HasSubstr("mean 'graph-break'")));
}

TEST(PolicyFile, RefusesWrongTypes) {
  for (const char* line :
       {"recompiles = '1'", "recompiles = 1.5", "recompiles = -1", "recompiles = true",
        "recompiles = 9999999999", "compile_seconds = nan", "compile_seconds = '1 min'"}) {
    EXPECT_THAT(error_in(std::string("[budget]\n") + line),
                AllOf(StartsWith("c.toml:2:"), HasSubstr("must be")));
  }
  for (const char* text : {"budget = 1", "baseline = 1", "[ignore]", "ignore = ['recompile']",
                           "ignore = [{path = ['a']}]"}) {
    EXPECT_THAT(error_in(text), AllOf(StartsWith("c.toml:1:"), HasSubstr("must be")));
  }
}

TEST(PolicyFile, RefusesVagueIgnoresBadSyntaxAndNewerVersions) {
  EXPECT_THAT(error_in("[[ignore]]\npath = 'a'"), HasSubstr("no reason"));
  EXPECT_THAT(error_in("[[ignore]]\nreason = 'a'"), HasSubstr("what to ignore"));
  EXPECT_THAT(error_in("\n\nbaseline = x"), StartsWith("c.toml:3:"));
  EXPECT_THAT(error_in("schema = 2\nfuture = 1"), HasSubstr("Upgrade"));
}

TEST(Ignore, APathMatchesWholeNamesAtAnyDepth) {
  for (const char* pattern :
       {"net.py", "legacy", "legacy/", "./src/legacy", "src/**", "**/n*.py", "/ci/src"}) {
    EXPECT_TRUE(ignores_path(pattern, "/ci/src/legacy/net.py")) << pattern;
  }
  for (const char* pattern : {"et.py", "leg", "src/net.py", "/src"}) {
    EXPECT_FALSE(ignores_path(pattern, "/ci/src/legacy/net.py")) << pattern;
  }
  EXPECT_FALSE(ignores_path("*", ""));
}

TEST(Ignore, AnInstalledFileIsKnownByItsPackage) {
  const std::string_view file = "/ci/src/.venv/lib/python3.11/site-packages/deepspeed/engine.py";
  EXPECT_TRUE(ignores_path("deepspeed", file));
  EXPECT_FALSE(ignores_path("src", file));
}

}  // namespace
}  // namespace compilescope
