#pragma once

// The records of PyTorch's shape environment and of torch.export, put into words.

#include <string>
#include <string_view>
#include <vector>

#include "read/artifacts/json_layout.h"

namespace compilescope {

struct ShapeRecord {
  std::string_view kind;
  std::string body;
};

// Makes a symbol, or a condition on symbols.
bool is_shape_record(std::string_view kind);
// Tells why torch.export could not trace the program as it was given.
bool is_export_failure(std::string_view kind, std::string_view body);
// Is such a failure, or helps to explain one.
bool is_export_record(std::string_view kind);

// Each symbol and condition, with the user's lines that it arose from.
std::string describe_shapes(const std::vector<ShapeRecord>& records, const FileTable& files);
// Each failure, with its place, the local variables there and how its expression was built.
std::string describe_export_failures(const std::vector<ShapeRecord>& records,
                                     const FileTable& files);

}  // namespace compilescope
