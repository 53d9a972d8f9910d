#pragma once

#include <string_view>

namespace compilescope {

// Whether a file or folder that was found, rather than named, can be passed over unopened. `path`
// starts with a slash, below what the user named; a folder's also ends with one.
bool is_unrelated_path(std::string_view path);

}  // namespace compilescope
