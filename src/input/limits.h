#pragma once

// Bounds that keep a hostile or broken file from taking all memory or time. `report --help` states
// them.

#include <cstddef>
#include <cstdint>

namespace compilescope {

// Real logs have lines of up to a few megabytes.
inline constexpr std::size_t kMaxLineBytes = std::size_t{64} << 20U;

// Each takes about a kilobyte. A troubled job on a thousand ranks prints some hundred thousand.
inline constexpr std::size_t kMaxConsoleMessages = 2'000'000;

// A saved report is held in memory whole. One of a thousand ranks has some tens of megabytes.
inline constexpr std::size_t kMaxReportBytes = std::size_t{1} << 30U;

// Layers of compression and archives: a zip of .tar.gz files of gzipped logs has four.
inline constexpr int kMaxContainerDepth = 8;

// A file may unpack to kFreeExpansionBytes, or to kMaxExpansionRatio times its size if that is
// more. Real logs shrink by a factor of 10 to 300.
inline constexpr std::uint64_t kFreeExpansionBytes = std::uint64_t{1} << 30U;
inline constexpr std::uint64_t kMaxExpansionRatio = 5000;

}  // namespace compilescope
