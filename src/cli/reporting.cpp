#include "cli/reporting.h"

#include <fmt/format.h>

#include <algorithm>
#include <system_error>

#include "base/error.h"
#include "rules/diagnose.h"

namespace compilescope {

Report report_on(const std::vector<std::string>& paths, const EvidenceOptions& options,
                 RecordStore* store) {
  const DiagnoseOptions diagnosis = diagnose_options(options);
  return diagnose(read_for_command(paths, options, store), diagnosis);
}

void refuse_to_replace_evidence(const std::optional<std::string>& output,
                                std::vector<std::string> paths, const Run& run) {
  std::error_code ignored;
  if (!output || !std::filesystem::exists(*output, ignored)) {
    return;
  }
  for (const Process& process : run.processes) {
    paths.insert(paths.end(), process.files.begin(), process.files.end());
  }
  for (const std::string& input : paths) {
    if (std::filesystem::equivalent(input, *output, ignored)) {
      throw Error(fmt::format("{} is also an input, and would be overwritten", *output),
                  "Give -o another name.");
    }
  }
}

void write_report(const Report& report, std::string_view format,
                  const std::optional<std::filesystem::path>& path, const RenderOptions& options) {
  Output output(path);
  std::ranges::find(all_formats(), format, &Format::name)->write(report, options, output);
  output.commit();
}

}  // namespace compilescope
