#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.h"
#include "input/file.h"
#include "input/limits.h"
#include "input/line_blocks.h"
#include "input/unpack.h"
#include "read/evidence_support.h"

namespace compilescope::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

struct Unpacked {
  std::map<std::string, std::string> files;
  std::vector<InputProblem> problems;
};

// Hands out a few bytes at a time, as a pipe may.
class TricklingStream final : public ByteStream {
 public:
  TricklingStream(std::string_view bytes, std::size_t most) : bytes_(bytes), most_(most) {}

  std::size_t read(std::span<char> buffer) override {
    return bytes_.read(buffer.first(std::min(most_, buffer.size())));
  }

 private:
  MemoryStream bytes_;
  std::size_t most_;
};

Unpacked unpacked(std::string_view bytes, std::size_t most_at_once = 1U << 20U) {
  Unpacked result;
  TricklingStream stream(bytes, most_at_once);
  unpack(stream, {.name = "in"},
         {[&](Source& source) { result.files[source.name] = read_to_end(source.stream); },
          [&](const InputProblem& problem) { result.problems.push_back(problem); },
          [](std::string_view) { return false; }});
  return result;
}

std::string fixture() {
  return read_file(COMPILESCOPE_TESTS_DIR "/fixtures/traces/2.5/failures.tar.zst");
}

// A zstd frame that stores `bytes` as they are.
std::string as_zstd(std::string_view bytes) {
  const std::size_t last_raw_block = (bytes.size() << 3U) | 1U;
  return "\x28\xb5\x2f\xfd\x00\x38"s + static_cast<char>(last_raw_block) +
         static_cast<char>(last_raw_block >> 8U) + '\0' + std::string(bytes);
}

TEST(Containers, ReadsAlikeHoweverTheBytesArrive) {
  const Unpacked whole = unpacked(fixture());
  EXPECT_THAT(whole.files.at("in/console.txt"), HasSubstr("Recompiling function hits_limit"));
  EXPECT_THAT(whole.problems, IsEmpty());
  EXPECT_EQ(unpacked(fixture(), 7).files, whole.files);
}

TEST(Containers, AnArchiveCutAnywhereGivesAPrefixAndSaysSo) {
  const std::string bytes = fixture();
  const Unpacked whole = unpacked(bytes);
  for (std::size_t size = 4; size < bytes.size(); size += 1 + (bytes.size() / 40)) {
    const Unpacked cut = unpacked(std::string_view(bytes).substr(0, size));
    EXPECT_FALSE(cut.problems.empty()) << size;
    for (const auto& [name, text] : cut.files) {
      EXPECT_TRUE(text.empty() || whole.files.at(name).starts_with(text)) << size << " " << name;
    }
  }
}

TEST(Containers, FramesMayFollowEachOther) {
  const Unpacked joined = unpacked(as_zstd("one\n") + as_zstd("two\n") + std::string(9, '\0'));
  EXPECT_THAT(joined.files, ElementsAre(Pair("in", "one\ntwo\n")));
  EXPECT_THAT(joined.problems, IsEmpty());
}

TEST(Containers, NestingHasALimit) {
  std::string bytes = "text\n";
  for (int depth = 0; depth < kMaxContainerDepth; ++depth) {
    bytes = as_zstd(bytes);
  }
  EXPECT_EQ(unpacked(bytes).files.at("in"), "text\n");
  EXPECT_THROW(unpacked(as_zstd(bytes)), Error);
}

TEST(Encodings, AllGiveTheSameText) {
  for (const std::string& bytes : {
           "\xef\xbb\xbflog \xf0\x9f\x94\xa5 ends\n"s,
           "\xff\xfel\0o\0g\0 \0\x3d\xd8\x25\xdd \0e\0n\0d\0s\0\n\0"s,
           "\xfe\xff\0l\0o\0g\0 \xd8\x3d\xdd\x25\0 \0e\0n\0d\0s\0\n"s,
           "l\0o\0g\0 \0\x3d\xd8\x25\xdd \0e\0n\0d\0s\0\n\0"s,
       }) {
    EXPECT_EQ(unpacked(bytes).files.at("in"), "log \xf0\x9f\x94\xa5 ends\n");
  }
}

TEST(LineBlocks, GiveTheSameLinesForEveryBlockSize) {
  const std::string text = "a\r\nbar 1\rbar 2\r\r\n\nlast\r\n\r\nno end";
  for (std::size_t size = 1; size <= text.size(); ++size) {
    MemoryStream stream(text);
    LineBlocks blocks(stream, size);
    std::vector<std::string> lines;
    for (std::string_view block = blocks.next(); !block.empty(); block = blocks.next()) {
      EXPECT_EQ(text.substr(blocks.offset(), block.size()), block);
      while (!block.empty()) {
        lines.emplace_back(consume_any_line(block));
      }
    }
    EXPECT_THAT(lines, ElementsAre("a", "bar 1", "bar 2", "", "last", "", "no end")) << size;
  }
}

}  // namespace
}  // namespace compilescope::test
