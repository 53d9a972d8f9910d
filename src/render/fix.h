#pragma once

#include <optional>
#include <string>

#include "base/json_writer.h"
#include "model/fix.h"
#include "render/terminal.h"

namespace compilescope {

std::string fix_text(const FixReport& report, TerminalStyle style);
// fix.json. Its keys are a promise: docs/fix.schema.json describes them.
std::string fix_json(const FixReport& report);

// The fields NAME_seconds and NAME_spread.
void write_timing(JsonWriter& json, const std::string& name, const std::optional<Timing>& timing);

// What was tried, and the reason for its verdict.
std::string trial_sentence(const TrialRecord& trial);

}  // namespace compilescope
