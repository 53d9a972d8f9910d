#pragma once

// How `diff` and `check` describe findings and their changes, in every format.

#include <string>
#include <string_view>
#include <vector>

#include "base/json_writer.h"
#include "compare/changes.h"
#include "model/finding.h"
#include "render/terminal.h"

namespace compilescope {

// "train.py:49 in DecoderLayer.forward"; empty without a location.
std::string finding_place(const Finding& finding);
// "recompile (shape) · train.py:49 in DecoderLayer.forward"
std::string finding_in_brief(const Finding& finding);
// The text of the line at fault; empty if unknown.
std::string_view finding_source_line(const Finding& finding);
// The title, the detail and the remedies as plain text.
std::string finding_message(const Finding& finding);

// One paragraph of a list.
struct Item {
  Span label;
  std::string text;
};

// Regressions first. The labels have one width.
std::vector<Item> change_items(const Changes& changes);

void write_finding_changes(JsonWriter& json, const std::vector<FindingChange>& changes);
// Writes the fields `new`, `worse`, `better`, `gone`, `no_longer_compiled` and `unchanged`.
void write_change_fields(JsonWriter& json, const Changes& changes);

}  // namespace compilescope
