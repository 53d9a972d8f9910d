#pragma once

#include <map>
#include <string>
#include <string_view>

namespace compilescope {

// A trace names each file once, in a "str" record, and by number from then on.
using FileTable = std::map<int, std::string>;

// Appends `json` with a line for each item of the containers down to `depth`, and with file numbers
// spelled out. It only moves white space, so NaN, long integers and the order of keys survive.
void lay_out_json(std::string& out, std::string_view json, int depth, const FileTable& files = {});

}  // namespace compilescope
