#pragma once

// The JSON report. Its keys are a promise: docs/report.schema.json describes them.

#include <optional>

#include "base/json_writer.h"
#include "base/output.h"
#include "model/report.h"

namespace compilescope {

void write_json_report(const Report& report, Output& output);

// Each writes one value, for the other JSON outputs to share.
void write_location(JsonWriter& json, const std::optional<Location>& location);
void write_totals(JsonWriter& json, const Totals& totals);
void write_phases(JsonWriter& json, const std::optional<Phases>& phases);
void write_finding(JsonWriter& json, const Report& report, const Finding& finding);

}  // namespace compilescope
