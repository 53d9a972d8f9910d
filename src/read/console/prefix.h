#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/compile.h"

namespace compilescope {

// A line cut at the prefix that PyTorch repeats on every line of a message:
//
//   lead  V0412 08:15:02.417000 4821 torch/_dynamo/guards.py:2813] [0/1] [__recompiles] body
//   lead  [2023-10-12 08:15:02,417] [2/0] torch._dynamo.convert_frame: [WARNING] body
//   lead  [0/1] [__recompiles] body                                       (trimmed by hand)
struct PrefixedLine {
  std::string_view lead;
  std::string_view date;  // "0412" or "2023-10-12"; empty if trimmed.
  std::string_view time;  // "08:15:02.417000"
  std::optional<std::int64_t> pid;
  std::string_view site;  // The same on all lines of one message, and seldom on others.
  std::optional<CompileId> id;
  std::string_view artifact;  // "recompiles"
  std::string_view body;
};

// Empty if the line has none of these prefixes.
std::optional<PrefixedLine> parse_prefix(std::string_view line);

// The first form only, up to the source line: `body` begins with what follows it.
std::optional<PrefixedLine> parse_glog_prefix(std::string_view line);

// "0412 08:15:02.417000"; empty if the line has no date.
std::string logged_date(const PrefixedLine& line);

}  // namespace compilescope
