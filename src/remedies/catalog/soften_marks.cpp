#include "remedies/failures.h"
#include "remedies/rewriting/splices.h"
#include "remedies/user_source.h"

namespace compilescope::catalog {
namespace {

constexpr const char* kSoftenMarksSummary =
    "Let PyTorch specialise the marked dimension where the code demands it.";

// Empty unless the user's files have one mark, which then is the one at fault.
std::optional<Offer> rewrite_only_mark(const Finding& finding, const Clues& clues) {
  std::vector<std::optional<Offer>> edits;
  for (const Code& file : files_near(finding, clues)) {
    for (const syntax::Call& call : syntax::calls_in(file.node)) {
      if (call.name != "mark_dynamic") {
        continue;
      }
      const std::vector<syntax::Argument>& given = call.arguments;
      if (given.size() < 2 || !given[1].keyword.empty() || !given[0].stars.empty()) {
        return std::nullopt;
      }
      const Python python =
          python_template("soften_mark", {{"TENSOR", rewrites::text_of(given[0].value)},
                                          {"DIMENSIONS", rewrites::text_of(given[1].value)}});
      edits.push_back(rewrite(clues, file.at(call.node), python, kSoftenMarksSummary));
    }
  }
  return edits.size() == 1 ? edits.front() : std::nullopt;
}

std::optional<Offer> offer_soften_marks(const Finding& finding, const Clues& clues) {
  if (!failed_with(finding, clues.report.run,
                   {FailureKind::kMarkedDimension, FailureKind::kMarkedRange})) {
    return std::nullopt;
  }
  std::optional<Offer> edit = rewrite_only_mark(finding, clues);
  return edit ? edit
              : unadvised(at_top(kSoftenMarksSummary, python_template("wrappers/soften_marks")));
}

}  // namespace

// Making the other inputs dynamic keeps one graph for all sizes, and so is tried before this.
Remedy soften_marks() {
  return {"soften-marks",
          Round::kBroadSettings,
          Preference::kBest,
          {},
          for_each_finding(offer_soften_marks)};
}

}  // namespace compilescope::catalog
