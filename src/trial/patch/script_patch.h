#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "model/fix.h"
#include "trial/observation.h"
#include "trial/patch/insertion.h"
#include "trial/scratch_folder.h"
#include "trial/trial_run.h"

namespace compilescope {

// Some cures, written into the user's script. The script is read once, and only `apply` changes it.
class ScriptPatch {
 public:
  // Throws Error if the script cannot be read.
  ScriptPatch(const Script& script, const std::vector<Cure>& cures);

  // Writes the diff, and fills in the record's `file`, `script`, `directory` and `diff`.
  void write(const std::filesystem::path& file, PatchRecord& record) const;
  // A patched copy to run, amid links to all that surrounds the script, so that imports and paths
  // which start from __file__ still work.
  TrialSpec::StandIn copy_into(const ScratchFolder& folder) const;
  // Throws Error if the script has changed meanwhile.
  void apply() const;

 private:
  std::filesystem::path path_;
  std::string source_;
  Insertion insertion_;
};

// The record's `lines` and `environment`, which need no script.
PatchRecord describe_cures(const std::vector<Cure>& cures);

}  // namespace compilescope
