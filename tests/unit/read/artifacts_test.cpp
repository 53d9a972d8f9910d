#include <gtest/gtest.h>

#include <cstddef>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "read/artifacts/json_layout.h"
#include "read/artifacts/spool.h"

namespace compilescope {
namespace {

std::string laid_out(std::string_view json, int depth, const FileTable& files = {}) {
  std::string out;
  lay_out_json(out, json, depth, files);
  return out;
}

TEST(Spool, GivesBackEveryTextFromMemoryOrFile) {
  Spool spool(100);
  std::vector<std::string> texts;
  std::vector<Extent> extents;
  for (std::size_t size = 0; size < 150; ++size) {
    texts.emplace_back(size * 37 % 150, static_cast<char>('a' + size % 26));
    extents.push_back(spool.add(texts.back()));
  }
  for (std::size_t at = 0; at < texts.size(); ++at) {
    EXPECT_EQ(spool.read(extents[at]), texts[at]);
    EXPECT_EQ(spool.add(texts[at]), extents[at]);
  }
}

TEST(JsonLayout, BreaksLinesDownToTheDepth) {
  EXPECT_EQ(laid_out(R"({"a":{"b":[{"c":NaN,"d":1}],"size":[1,2],"none":{}}})", 2),
            "{\n  \"a\": {\n    \"b\": [{\"c\": NaN, \"d\": 1}],\n    \"size\": [1, 2],\n"
            "    \"none\": {}\n  }\n}");
}

TEST(JsonLayout, LeavesStringsAlone) {
  const std::string_view json = R"(["a,{ \"b\\", "\\\"]:"])";
  EXPECT_EQ(laid_out(json, 0), json);
}

TEST(JsonLayout, SpellsOutKnownFiles) {
  EXPECT_EQ(laid_out(R"([{"filename": 1}, {"filename": 2}])", 0, {{1, "a\"b.py"}}),
            R"([{"filename": "a\"b.py"}, {"filename": 2}])");
}

TEST(JsonLayout, MovesOnlyWhiteSpaceInAnyText) {
  const auto dense = [](std::string text) {
    std::erase_if(text, [](char c) { return c == ' ' || c == '\n'; });
    return text;
  };
  constexpr std::string_view kAlphabet = "{}[]\",:\\ a1";
  for (unsigned seed = 0; seed < 500; ++seed) {
    std::mt19937 random(seed);
    std::string text(random() % 30, ' ');
    for (char& c : text) {
      c = kAlphabet[random() % kAlphabet.size()];
    }
    EXPECT_EQ(dense(laid_out(text, 3)), dense(text));
  }
}

}  // namespace
}  // namespace compilescope
