#include "fix/other_sides.h"

namespace compilescope {

ResultCheck with_other_sides(Referee& referee, const Changes& changes, ResultCheck results) {
  Variant old_code{.depth = Depth::kEager};
  Variant new_code{.depth = Depth::kDynamo};
  for (const Change& change : changes) {
    if (!change.other_side.old_code.empty()) {
      old_code.changes.push_back({.id = change.id, .edits = change.other_side.old_code});
      new_code.changes.push_back({.id = change.id, .edits = change.other_side.new_code});
    }
  }
  if (old_code.changes.empty() || results.agreement != Agreement::kSame) {
    return results;
  }
  const std::string purpose = "the old code, on the other side of its branch";
  if (!referee.run(old_code, purpose).failure.empty()) {
    results.detail += "; the job cannot be run on the other side of its branch";
    return results;
  }
  const TrialRun& found = referee.run(new_code, "the rewritten code, on the other side");
  ResultCheck other = results_against(referee, old_code, found, purpose);
  if (other.agreement == Agreement::kDifferent) {
    other.detail = "on the side of the branch that the job did not take, " + other.detail;
    return other;
  }
  results.detail += other.agreement == Agreement::kSame
                        ? "; likewise on the other side of each rewritten branch"
                        : "; the other side of its branch could not be compared";
  return results;
}

}  // namespace compilescope
