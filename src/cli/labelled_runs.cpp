#include "cli/labelled_runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "base/containers.h"
#include "base/error.h"
#include "base/strings.h"
#include "cli/reporting.h"

namespace compilescope {
namespace {

std::string label_of(const std::string& argument) {
  std::error_code ignored;
  if (!contains(argument, "=") || std::filesystem::exists(argument, ignored)) {
    return "";
  }
  const std::string_view label = before(argument, "=");
  return contains(label, "/") ? "" : std::string(label);
}

}  // namespace

bool has_labels(const std::vector<std::string>& arguments) {
  return std::ranges::any_of(arguments, [](const auto& word) { return !label_of(word).empty(); });
}

std::vector<LabelledReport> read_labelled_runs(const std::vector<std::string>& arguments,
                                               const EvidenceOptions& options,
                                               const std::optional<std::string>& output) {
  std::vector<std::string> labels;
  for (const std::string& argument : arguments) {
    if (label_of(argument).empty() && has_labels(arguments)) {
      throw Error(fmt::format("{} has no label, but other runs have", argument),
                  "Write every run as LABEL=PATH.");
    }
    add_once(labels, label_of(argument));
  }
  std::vector<LabelledReport> runs;
  for (const std::string& label : labels) {
    std::vector<std::string> paths;
    for (const std::string& argument : arguments) {
      if (label_of(argument) == label) {
        paths.emplace_back(label.empty() ? argument : after(argument, "="));
      }
    }
    runs.push_back({label, join(paths, " "), report_on(paths, options)});
    refuse_to_replace_evidence(output, paths, runs.back().report.run);
  }
  return runs;
}

}  // namespace compilescope
