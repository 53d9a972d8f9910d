#pragma once

// compilescope.toml, or [tool.compilescope] in pyproject.toml. docs/ci.md lists the keys.

#include <filesystem>
#include <string_view>

#include "compare/policy.h"

namespace compilescope {

// All three throw Error with the file, the line and the nearest valid name.
Policy parse_policy(std::string_view text, const std::filesystem::path& path);
Policy load_policy(const std::filesystem::path& path);
// The nearest settings in or above `folder`, within its repository; an empty policy without any.
Policy find_policy(const std::filesystem::path& folder);

}  // namespace compilescope
