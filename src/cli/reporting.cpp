#include "cli/reporting.h"

#include <algorithm>

#include "rules/diagnose.h"

namespace compilescope {

Report report_on(const std::vector<std::string>& paths, const EvidenceOptions& options) {
  const DiagnoseOptions diagnosis = diagnose_options(options);
  return diagnose(read_for_command(paths, options), diagnosis);
}

void write_report(const Report& report, std::string_view format,
                  const std::optional<std::filesystem::path>& path, const RenderOptions& options) {
  Output output(path);
  std::ranges::find(all_formats(), format, &Format::name)->write(report, options, output);
  output.commit();
}

}  // namespace compilescope
