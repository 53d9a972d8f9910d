#pragma once

// Keeps the chromium events of a TORCH_TRACE log, which time the phases of each compile. The
// diagnosis has no use for them; the timeline has.

#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "base/shared_text.h"
#include "model/compile.h"
#include "read/options.h"

namespace compilescope {

struct CompilePhase {
  SharedText name;
  double start = 0;  // Microseconds since the epoch.
  double end = 0;
};

class CompileEvents final : public RecordStore {
 public:
  std::optional<std::uint64_t> keep(const RawRecord& record) override;

  // Pairs the begin and end events among a compile's records. One without its partner is dropped.
  std::vector<CompilePhase> phases_of(const std::vector<ArtifactRef>& records) const;

 private:
  struct Event {
    SharedText name;
    double time = 0;
    bool is_begin = false;
  };

  std::mutex mutex_;
  TextPool names_;
  std::deque<Event> events_;
};

}  // namespace compilescope
