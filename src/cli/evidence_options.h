#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "model/run.h"
#include "read/options.h"
#include "rules/diagnose.h"

namespace compilescope {

// The options of every command that reads evidence.
struct EvidenceOptions {
  std::optional<int> threads;
  bool strict = false;
  std::string run = "latest";
  std::vector<std::string> source_roots;
};

// The options point into `options`.
Option source_option(EvidenceOptions& options);
void add_evidence_options(CommandSpec& spec, EvidenceOptions& options);

// Shows progress on a terminal and prints the run's warnings to standard error. Throws Error where
// there is no evidence, and under --strict where some is damaged.
Run read_for_command(const std::vector<std::string>& paths, const EvidenceOptions& options,
                     RecordStore* store = nullptr);

// Throws Error if a --source folder does not exist.
DiagnoseOptions diagnose_options(const EvidenceOptions& options);

}  // namespace compilescope
