#pragma once

#include <string>
#include <string_view>

#include "base/function_ref.h"
#include "input/byte_stream.h"
#include "input/problem.h"

namespace compilescope {

// Whether `head` starts a tar or zip archive.
bool is_archive(std::string_view head);

// Visits the regular files of an archive in the order stored, without seeking or unpacking to disk.
// A member is named "logs.zip/node0/console.txt".
void for_each_member(ByteStream& archive, const std::string& name, const ProblemSink& on_problem,
                     FunctionRef<void(const std::string& member, ByteStream& content)> visit);

}  // namespace compilescope
