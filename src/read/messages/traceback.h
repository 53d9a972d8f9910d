#pragma once

#include <string_view>

#include "model/location.h"

namespace compilescope {

// Reads the first run of `File "train.py", line 7, in main` frames in `text`, with their code
// lines.
Stack parse_traceback(std::string_view text, TextPool& pool);

// Reads "train.py:7", also with a drive letter or without the line.
Location parse_file_and_line(std::string_view text, TextPool& pool);

}  // namespace compilescope
