#pragma once

#include <compare>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/shared_text.h"

namespace compilescope {

// A line of Python. For a function, the line of its `def` or first decorator.
struct Location {
  SharedText file;  // As the job spelled it; empty if unknown.
  int line = 0;     // 0 if unknown.
  SharedText function;
  SharedText code;  // The line's text, where the evidence quotes it. Not part of its identity.

  friend bool operator==(const Location& a, const Location& b) {
    return a.line == b.line && a.file == b.file && a.function == b.function;
  }
  friend std::strong_ordering operator<=>(const Location& a, const Location& b) {
    return std::tie(a.file, a.line, a.function) <=> std::tie(b.file, b.line, b.function);
  }
};

// Outermost call first.
using Stack = std::vector<Location>;

// Whether a file is PyTorch's own, Python's or our recorder's. Other libraries are user code.
bool is_framework_file(std::string_view file);
// Whether a file was installed by a package manager, so that the user would not edit it.
bool is_installed_file(std::string_view file);
// The innermost line of user code; null if there is none.
const Location* innermost_user_line(const Stack& stack);
// A path without the part that differs between machines: "transformers/cache_utils.py" for an
// installed file, and the file's name alone for any other.
std::string portable_path(std::string_view file);
// "train.py:49", with a portable path.
std::string short_place(const Location& location);

}  // namespace compilescope
