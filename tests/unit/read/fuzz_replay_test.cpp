#include <gtest/gtest.h>

#include <filesystem>

#include "../../../fuzz/targets.h"
#include "input/file.h"

namespace compilescope::fuzz {
namespace {

// The sanitizers do most of the judging here.
TEST(Fuzzing, EveryKeptInputIsReadOrRefused) {
  namespace fs = std::filesystem;
  for (const Target& target : kTargets) {
    int inputs = 0;
    for (const fs::path& file :
         fs::directory_iterator(fs::path(COMPILESCOPE_TESTS_DIR "/../fuzz/kept") / target.name)) {
      EXPECT_NO_THROW(try_input(target, read_file(file))) << file;
      ++inputs;
    }
    EXPECT_GT(inputs, 0) << target.name;
  }
}

}  // namespace
}  // namespace compilescope::fuzz
