#include "fix/restarts/staleness.h"

#include <fmt/format.h>

#include <optional>
#include <string>
#include <utility>

#include "base/wording.h"
#include "experiment/probing_edit.h"
#include "experiment/results.h"
#include "fix/restarts/later_starts.h"

namespace compilescope {
namespace {

class StalenessChecks {
 public:
  StalenessChecks(Referee& referee, const Changes& changes)
      : referee_(referee), changes_(changes), starts_(referee, changes) {}

  std::optional<RestartCheck> edited_source() const {
    RestartCheck check{"edited-source", "after an edit to the source"};
    // The unchanged job's lines, so that all trials can share the run that has the right answer.
    std::optional<Change> edit =
        probing_edit(referee_.run({}).observation.facts.captured_lines, changes_);
    if (!edit) {
      check.results.detail = "no compiled line names or returns a value that could be changed";
      return check;
    }
    check.occasion = "after an edit to " + edit->summary;
    const Start start{.caches = Caches::kCopied, .edit = std::move(edit)};
    check.results = against_fresh_start(start, check.occasion);
    if (check.results.agreement == Agreement::kSame &&
        agreement_of(starts_.first_start(), run(start, check.occasion)) != Agreement::kDifferent) {
      check.results = {Agreement::kNotVerified, "the edit changes no result, so it proves nothing"};
    }
    return check;
  }

  std::optional<RestartCheck> other_shape() const {
    RestartCheck check{"other-shape", "with a batch of twice the size"};
    const Start start{.caches = Caches::kCopied, .doubles_batch = true};
    check.results = against_fresh_start(start, check.occasion);
    if (check.results.agreement == Agreement::kSame &&
        !run(start, check.occasion).observation.has_doubled_batch) {
      check.results = {Agreement::kNotVerified, "no compiled call is given a tensor"};
    }
    return check;
  }

  std::optional<RestartCheck> damaged_files() const {
    if (!starts_.has_lasting_cache()) {
      return std::nullopt;
    }
    RestartCheck check{"damaged-files", "with damaged cache files"};
    const TrialRun& found = run({.caches = Caches::kDamaged}, check.occasion);
    check.results = results_against(referee_, {changes_}, found, "the first start");
    if (check.results.agreement == Agreement::kSame && !cache_warnings_of(found).empty()) {
      check.results.detail = "it warns and compiles, and " + check.results.detail;
    }
    return check;
  }

  std::optional<RestartCheck> portable_file() const {
    const std::optional<TrialCaches>& caches = starts_.first_start().caches;
    if (!caches || caches->portable_file().empty()) {
      return std::nullopt;
    }
    RestartCheck check{"portable-file", "with nothing but the portable file"};
    const TrialRun& found = run({.caches = Caches::kPortableFile}, check.occasion);
    check.results = results_against(referee_, {changes_}, found, "the first start");
    if (check.results.agreement == Agreement::kSame) {
      const std::int64_t missed = figures_of(found).missed;
      check.results.detail =
          fmt::format("{} missed the cache, and {}",
                      missed == 0 ? "nothing" : counted(missed, "compile"), check.results.detail);
    }
    return check;
  }

 private:
  static Agreement agreement_of(const TrialRun& a, const TrialRun& b) {
    return compare_results(a.observation.results, b.observation.results, nullptr).agreement;
  }

  const TrialRun& run(const Start& start, const std::string& occasion) const {
    return referee_.run({.changes = changes_, .start = start}, "a restart " + occasion);
  }

  // An uncompiled run gives the right answer soonest, but Inductor draws other random numbers.
  ResultCheck against_fresh_start(const Start& start, const std::string& occasion) const {
    const TrialRun& found = run(start, occasion);
    Variant fresh{.depth = Depth::kEager, .start = start};
    fresh.start.caches = Caches::kEmpty;
    const TrialRun& eager = referee_.run(fresh, "the eager run " + occasion);
    if (!eager.failure.empty() ||
        (found.failure.empty() && agreement_of(eager, found) != Agreement::kDifferent)) {
      return results_against(referee_, fresh, found, "");
    }
    fresh.depth = Depth::kBackend;
    fresh.changes = changes_;
    return results_against(referee_, fresh, found, "a first start " + occasion);
  }

  Referee& referee_;
  const Changes& changes_;
  LaterStarts starts_;
};

}  // namespace

std::vector<RestartCheck> check_for_staleness(Referee& referee, const Changes& changes) {
  const StalenessChecks all(referee, changes);
  std::vector<RestartCheck> checks;
  for (const auto make : {&StalenessChecks::edited_source, &StalenessChecks::other_shape,
                          &StalenessChecks::damaged_files, &StalenessChecks::portable_file}) {
    if (std::optional<RestartCheck> check = (all.*make)()) {
      if (checks.emplace_back(std::move(*check)).results.agreement == Agreement::kDifferent) {
        break;
      }
    }
  }
  return checks;
}

}  // namespace compilescope
