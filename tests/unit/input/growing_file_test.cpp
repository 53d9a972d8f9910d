#include "input/growing_file.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "job/scratch_folder.h"

namespace compilescope {
namespace {

class GrowingFiles : public testing::Test {
 protected:
  static void append(const std::filesystem::path& path, const std::string& text) {
    std::ofstream(path, std::ios::app) << text;
  }

  // With a bar where the file started over.
  std::string news() {
    std::string text;
    for (GrowingFile::Piece piece = file.read(buffer); piece.starts_over || !piece.bytes.empty();
         piece = file.read(buffer)) {
      text.append(piece.starts_over ? "|" : "").append(piece.bytes);
    }
    return text;
  }

  ScratchFolder folder;
  std::filesystem::path log = folder.path() / "job.log";
  GrowingFile file{log, true};
  std::string buffer;
};

TEST_F(GrowingFiles, EachByteIsReadOnce) {
  EXPECT_EQ(news(), "");
  append(log, "one");
  EXPECT_EQ(news(), "one");
  EXPECT_EQ(news(), "");
  const std::string large(3'000'000, 'x');
  append(log, large);
  EXPECT_TRUE(news() == large);
}

TEST_F(GrowingFiles, ARenamedFileIsReadUntilTheNewOneIsWritten) {
  append(log, "one");
  news();
  std::filesystem::rename(log, folder.path() / "old");
  append(log, "");
  EXPECT_EQ(news(), "");
  append(folder.path() / "old", "two");
  append(log, "three");
  EXPECT_EQ(news(), "two|three");
}

TEST_F(GrowingFiles, TheHoleAfterATruncationIsSkipped) {
  std::ofstream writer(log);
  writer << "before" << std::flush;
  news();
  std::filesystem::resize_file(log, 0);
  writer << "after" << std::flush;
  EXPECT_EQ(news(), "|after");
}

}  // namespace
}  // namespace compilescope
