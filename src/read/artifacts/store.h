#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "read/artifacts/spool.h"
#include "read/options.h"

namespace compilescope {

// A trace record without its ids, so that ranks and recompiles share what they have in common.
struct StoredRecord {
  Extent body;     // The JSON value under the record's kind; empty if it tells nothing.
  Extent payload;  // With its tabs. Of a metrics record: the compiler's settings, as JSON.
  bool has_payload = false;
};

bool is_metrics_record(std::string_view name);

// Keeps every record of a trace, for `show` and the HTML report. See catalog.h for reading them.
class ArtifactStore final : public RecordStore {
 public:
  std::optional<std::uint64_t> keep(const RawRecord& record) override;

  const StoredRecord& record(std::uint64_t handle) const { return records_.at(handle); }
  std::string read(Extent extent) const { return spool_.read(extent); }

 private:
  Spool spool_;
  std::mutex mutex_;
  std::deque<StoredRecord> records_;
};

}  // namespace compilescope
