#pragma once

#include <string_view>
#include <vector>

#include "base/output.h"
#include "model/report.h"

namespace compilescope {

struct RenderOptions {
  bool show_all = false;  // Every finding and table, where a format leaves some out.
};

struct Format {
  std::string_view name;
  std::string_view extension;  // Of an output file that implies this format.
  void (*write)(const Report& report, const RenderOptions& options, Output& output);
};

// The first is the default.
const std::vector<Format>& all_formats();

}  // namespace compilescope
