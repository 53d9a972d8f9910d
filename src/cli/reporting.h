#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/evidence_options.h"
#include "render/formats.h"

namespace compilescope {

// Reads and diagnoses, with progress and warnings on standard error. `store` gets the raw records.
Report report_on(const std::vector<std::string>& paths, const EvidenceOptions& options = {},
                 RecordStore* store = nullptr);

// Throws Error if `output` is one of `paths`, or a file that `run` was read from.
void refuse_to_replace_evidence(const std::optional<std::string>& output,
                                std::vector<std::string> paths, const Run& run);

// To standard output without a path. `format` is the name of one of all_formats().
void write_report(const Report& report, std::string_view format,
                  const std::optional<std::filesystem::path>& path = std::nullopt,
                  const RenderOptions& options = {});

}  // namespace compilescope
