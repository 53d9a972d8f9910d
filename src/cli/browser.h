#pragma once

#include <filesystem>

namespace compilescope {

// Starts $BROWSER, or else the system's opener, and does not wait for it. Warns where there is
// none.
void open_in_browser(const std::filesystem::path& file);

}  // namespace compilescope
