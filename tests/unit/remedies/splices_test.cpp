#include "remedies/rewriting/splices.h"

#include <gtest/gtest.h>

#include "patch/edited_file.h"

namespace compilescope::rewrites {
namespace {

std::string with_splices(const syntax::File& file, const Splices& splices) {
  return *EditedFile(std::string(file.source()), edits_for(file, "net.py", splices)).after();
}

TEST(Splices, FollowALastLineThatHasNoLineEnd) {
  const syntax::File file("def f():\n    a()");
  EXPECT_EQ(with_splices(file, {putting_after(syntax::statement_at(file, 2), file, "b()")}),
            "def f():\n    a()\n    b()\n");
}

TEST(Splices, KeepTheMarginTheCommentAndTheLineEnds) {
  const syntax::File file("if x:\r\n\tf(1)  # One.\r\n");
  const Node statement = syntax::statement_at(file, 2);
  EXPECT_EQ(with_splices(file, {replacing(statement.find_all("integer").front(), "g(1)"),
                                putting_before(statement, "import g\n")}),
            "if x:\r\n\timport g\r\n\r\n\tf(g(1))  # One.\r\n");
}

TEST(Splices, AddNoLineToAStatementThatSharesItsOwn) {
  for (const char* source : {"a(); b()\n", "if x: b()\n"}) {
    const syntax::File file(source);
    const Node call = file.root().find_all("call").back();
    EXPECT_TRUE(can_splice(file, {replacing(call, "c()")})) << source;
    EXPECT_FALSE(can_splice(file, {putting_before(call, "c()")})) << source;
  }
}

}  // namespace
}  // namespace compilescope::rewrites
