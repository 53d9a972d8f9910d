#pragma once

// What `fix` and `numerics` both say of a patch.

#include <string>

#include "base/json_writer.h"
#include "model/fix.h"

namespace compilescope {

// For a shell in the folder where the job's command ran.
std::string apply_command(const PatchRecord& patch);

// Writes the fields of an object that is already open.
void write_patch(JsonWriter& json, const PatchRecord& patch);

}  // namespace compilescope
