#pragma once

#include <cstdlib>
#include <string_view>

namespace compilescope {

// Empty if it is not set. This program never changes its own environment.
inline std::string_view environment_value(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return value == nullptr ? "" : value;
}

inline bool is_in_github_actions() {
  return environment_value("GITHUB_ACTIONS") == "true";
}

}  // namespace compilescope
