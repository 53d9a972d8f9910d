#pragma once

#include <filesystem>
#include <string>

#include "watch/watcher.h"

namespace compilescope {

inline constexpr const char* kMetricsHelp = "Keep this Prometheus text file up to date";

// Keeps one file of metrics up to date. A reader sees the old text or the new, never a part.
class MetricsFile {
 public:
  // Throws Error if the path holds anything but such a file, or cannot be written.
  explicit MetricsFile(std::filesystem::path path);

  // Warns, once, where it fails: a full disk may well have room again later.
  void update(const Watcher& watcher);

 private:
  void require_ours() const;

  std::filesystem::path path_;
  std::string written_;
  double written_at_ = 0;
  bool has_warned_ = false;
};

}  // namespace compilescope
