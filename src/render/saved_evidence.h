#pragma once

#include "base/json_writer.h"
#include "model/run.h"

namespace compilescope {

// Adds the key that lets a JSON report be read back and merged: see read/saved/fields.h.
void write_saved_evidence(JsonWriter& json, const Run& run);

}  // namespace compilescope
