#pragma once

#include "base/json_cursor.h"
#include "read/trace/events.h"

namespace compilescope::trace {

// Reads `compilation_metrics` records and their backward twins. Use one for each thread.
class MetricsReader {
 public:
  explicit MetricsReader(TextPool& pool) : pool_(pool) {}

  // The settings are most of a record's bytes and hardly ever change, so ask for them once.
  std::unique_ptr<Metrics> read(JsonCursor record, bool wants_settings);

 private:
  using SettingsText = std::vector<std::pair<std::string, std::string>>;

  void read_field(std::string_view key, JsonCursor value, Metrics& metrics);
  void parse_settings(SettingsText text);

  TextPool& pool_;
  SettingsText last_settings_text_;
  std::shared_ptr<const std::map<std::string, std::string>> last_settings_;
};

// Exclusive phases from the nested spans; empty if the record has no time.
std::optional<Phases> forward_phases(const Metrics& metrics);

}  // namespace compilescope::trace
