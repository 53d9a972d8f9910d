#pragma once

#include "base/output.h"
#include "model/report.h"
#include "render/formats.h"

namespace compilescope::html {

// One file that needs nothing else: web/page.html, filled with the rest of web/ and the report.
void write_page(const Report& report, const RenderOptions& options, Output& output);

}  // namespace compilescope::html
