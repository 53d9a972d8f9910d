#pragma once

// Each distinct artifact is stored once, in a pack of a few hundred kilobytes that is deflated as a
// whole: neighbours share their words, and the page inflates only the pack that it needs.

#include <cstdint>
#include <string>

#include "base/output.h"
#include "model/run.h"
#include "read/artifacts/store.h"

namespace compilescope::html {

// Writes the packs as elements, in the order of ranks and compiles, for as long as they fit in
// `limit_bytes`. Returns the index to them, which web/js/artifacts.js describes.
std::string write_artifact_packs(const Run& run, const ArtifactStore& store,
                                 std::uint64_t limit_bytes, unsigned threads, Output& output);

}  // namespace compilescope::html
