#pragma once

#include <string>

#include "model/report.h"

namespace compilescope::html {

// What web/js/report.js reads. It travels with the script that reads it, so it is no stored format.
std::string page_data(const Report& report, bool is_redacted);

}  // namespace compilescope::html
