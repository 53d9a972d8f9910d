#include "render/markdown_page.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace compilescope {
namespace {

TEST(MarkdownPage, EscapesOnlyWhatHasAMeaning) {
  EXPECT_EQ(escape_markdown("moe_routing.py:3 a__b"), "moe_routing.py:3 a__b");
  EXPECT_EQ(escape_markdown("__init__ x[0]*2"), R"(\_\_init\_\_ x\[0\]\*2)");
  EXPECT_EQ(escape_markdown("<b>|&"), "&lt;b&gt;&#124;&amp;");
  EXPECT_THAT(escape_markdown("a\nb\x1b"), testing::Not(testing::ContainsRegex("[\n\x1b]")));
}

TEST(MarkdownPage, AParagraphStartsNoOtherBlock) {
  MarkdownPage page;
  page.paragraph("# a\n    - b\n12. c\n---\n1.5 s");
  EXPECT_EQ(page.text(), "\\# a\n\n\\- b\n\n12\\. c\n\n\\---\n\n1.5 s\n");
}

TEST(MarkdownPage, CodeCannotEndItsBlock) {
  MarkdownPage page;
  page.code("```\n\n<i>");
  EXPECT_EQ(page.text(), "<pre>&#96;&#96;&#96;&#10;&#10;&#60;i&#62;&#10;</pre>\n");
}

TEST(MarkdownPage, NeverOutgrowsItsLimit) {
  for (std::size_t limit = 100; limit < 400; ++limit) {
    MarkdownPage page(limit);
    for (int i = 0; i < 30; ++i) {
      page.table({{"a"}}, {{"<cell>"}});
    }
    EXPECT_LE(page.text().size(), limit);
    EXPECT_THAT(page.text(), testing::HasSubstr("size limit"));
  }
}

}  // namespace
}  // namespace compilescope
