// One libFuzzer program serves every target: FUZZ_TARGET names the one to run.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "targets.h"

namespace {

const compilescope::fuzz::Target& chosen_target() {
  using compilescope::fuzz::kTargets;
  const char* const name = std::getenv("FUZZ_TARGET");
  const auto* const found =
      std::ranges::find(kTargets, name != nullptr ? name : "", &compilescope::fuzz::Target::name);
  if (found == kTargets.end()) {
    std::fputs("Set FUZZ_TARGET to one of the names in fuzz/targets.h.\n", stderr);
    std::_Exit(2);
  }
  return *found;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const compilescope::fuzz::Target& target = chosen_target();
  compilescope::fuzz::try_input(target, {reinterpret_cast<const char*>(data), size});
  return 0;
}
