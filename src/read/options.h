#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

namespace compilescope {

// A trace record as it was written.
struct RawRecord {
  std::string_view name;      // The artifact's name, or else the record's kind.
  std::string_view envelope;  // One line of JSON.
  std::string_view payload;   // With its tabs: see payload_text in read/trace/records.h.
};

// Receives the records that the diagnosis skips or reduces, for commands that show them.
class RecordStore {
 public:
  RecordStore() = default;
  RecordStore(const RecordStore&) = delete;
  RecordStore& operator=(const RecordStore&) = delete;
  virtual ~RecordStore() = default;

  // Called from several threads, in no fixed order. A returned handle is listed, in log order, in
  // the `artifacts` of the record's compile or process.
  virtual std::optional<std::uint64_t> keep(const RawRecord& record) = 0;
};

// Which run to read where the evidence holds several. The default is the latest.
struct RunChoice {
  std::optional<int> number;  // 1 is the oldest.
  bool takes_all = false;
};

struct ReadOptions {
  unsigned threads = 0;  // 0: one for each core.
  // Large files are read in parts of this size, each in blocks. Only tests change them.
  std::uint64_t part_bytes = std::uint64_t{8} << 20U;
  std::size_t block_bytes = std::size_t{256} << 10U;
  RecordStore* store = nullptr;
  RunChoice run;
  // Called by one thread at a time. `bytes_in_all` is 0 where it is unknown.
  std::function<void(std::uint64_t bytes_read, std::uint64_t bytes_in_all)> on_progress;
};

}  // namespace compilescope
