#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

namespace compilescope {

// Where a text lies in a Spool. Equal texts have equal extents.
struct Extent {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  friend auto operator<=>(const Extent&, const Extent&) = default;
};

// Holds each distinct text once: the latest few megabytes in memory, and the rest in a temporary
// file that has no name. Logs may come from a pipe or an archive, so they cannot be read twice.
class Spool {
 public:
  explicit Spool(std::size_t memory_bytes = std::size_t{8} << 20U) : memory_bytes_(memory_bytes) {}
  ~Spool();
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;

  // Thread-safe. Throws Error if the temporary file cannot be written.
  Extent add(std::string_view text);
  // Thread-safe once nothing more is added.
  std::string read(Extent extent) const;

 private:
  void flush();

  std::size_t memory_bytes_;
  std::mutex mutex_;
  std::unordered_map<std::size_t, Extent> by_hash_;
  std::string tail_;
  std::uint64_t flushed_bytes_ = 0;
  int descriptor_ = -1;
};

}  // namespace compilescope
