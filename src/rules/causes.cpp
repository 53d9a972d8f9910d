#include "rules/causes.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "base/wording.h"
#include "rules/naming.h"
#include "rules/rule.h"

namespace compilescope {
namespace {

// A break multiplies recompiles once the pieces that it cut off take this share of them.
constexpr double kLeastShareOfPieces = 0.25;

using Frame = std::tuple<std::uint32_t, int, std::optional<int>>;

Frame frame_of(CompileRef ref, const Run& run) {
  const Compile& compile = compile_at(run, ref);
  return {ref.process, compile.generation, compile.id.frame};
}

// A frame that would not be compiled on its own but for a break.
struct Piece {
  const BreakSite* site = nullptr;
  const Compile* first = nullptr;
  bool is_callee = false;  // As opposed to the rest of the function given to torch.compile.
};

std::map<Frame, Piece> pieces_of(const BreakSites& sites, const Run& run) {
  std::map<Frame, Piece> pieces;
  std::set<FunctionKey> callees;
  for (const BreakSite& site : sites.all()) {
    for (const CompileRef ref : site.pieces) {
      const Compile& compile = compile_at(run, ref);
      if (compile.id.frame) {
        pieces.try_emplace(frame_of(ref, run), Piece{&site, &compile});
      }
      if (!is_resume_name(compile.function.function)) {
        callees.insert(function_key(compile.function));
      }
    }
  }
  for (auto& [frame, piece] : pieces) {
    piece.is_callee = callees.contains(function_key(piece.first->function));
  }
  return pieces;
}

// A callee that differs from one call to the next within a step, as layers do, would have been
// traced once for each call, into one graph. So would a wrapper that several functions share.
bool needs_the_break(const Piece& piece, const Compile& recompile, const Finding& finding) {
  const bool is_shared_wrapper =
      is_wrapper_name(recompile.function.function) &&
      (finding.cause == Cause::kType || finding.cause == Cause::kObjectIdentity);
  return piece.is_callee &&
         (recompile.step ? recompile.step == piece.first->step : is_shared_wrapper);
}

// What the pieces of breaks have to do with one finding's recompiles.
struct Involvement {
  const BreakSite* site = nullptr;       // That whose pieces take most.
  std::vector<const BreakSite*> others;  // Those whose pieces alone would multiply it too.
  double share = 0;                      // Of all pieces together, by time where that is known.
  std::set<Frame> frames;                // On the first process.
  bool is_cause = true;
};

Involvement involvement(const Finding& finding, const std::map<Frame, Piece>& pieces,
                        const Run& run) {
  Involvement found;
  std::map<const BreakSite*, double> weights;
  double all = 0;
  for (const Charge& charge : finding.charges) {
    const Frame frame = frame_of(charge.compile, run);
    const double weight = charge.seconds.value_or(1);
    all += weight;
    if (charge.compile.process == finding.charges.front().compile.process) {
      found.frames.insert(frame);
    }
    const auto piece = pieces.find(frame);
    found.is_cause = found.is_cause && piece != pieces.end() &&
                     needs_the_break(piece->second, compile_at(run, charge.compile), finding);
    if (piece != pieces.end()) {
      weights[piece->second.site] += weight;
      found.share += weight;
    }
  }
  if (!weights.empty()) {
    found.site =
        std::ranges::max_element(weights, {}, [](const auto& one) { return one.second; })->first;
    found.share /= all;
  }
  for (const auto& [site, weight] : weights) {
    if (site != found.site && weight >= kLeastShareOfPieces * all) {
      found.others.push_back(site);
    }
  }
  return found;
}

// A cause that was merged into another finding is known by that one's id.
void follow_merged_causes(std::vector<Finding>& findings) {
  std::map<std::string_view, std::string_view> current;
  for (const Finding& finding : findings) {
    current[finding.id] = finding.id;
    for (const FormerId& former : finding.former_ids) {
      current.try_emplace(former.id, finding.id);
    }
  }
  for (Finding& finding : findings) {
    const auto cause = current.find(finding.caused_by);
    finding.caused_by = cause == current.end() || cause->second == finding.id ? "" : cause->second;
  }
}

}  // namespace

void absorb_library_recompiles(std::vector<Finding>& findings, const BreakSites& sites) {
  std::map<CompileRef, std::string_view> calls;
  for (const BreakSite& site : sites.all()) {
    for (const CompileRef compile : site.library_compiles) {
      calls[compile] = site.id;
    }
  }
  std::map<std::string_view, std::vector<FormerId>> absorbed;
  std::erase_if(findings, [&](const Finding& finding) {
    const auto is_inside = [&](const Charge& charge) { return calls.contains(charge.compile); };
    if (!traits_of(finding.rule).explains_recompiles || finding.charges.empty() ||
        !std::ranges::all_of(finding.charges, is_inside)) {
      return false;
    }
    std::vector<FormerId>& formers = absorbed[calls.at(finding.charges.front().compile)];
    for (FormerId former :
         finding.former_ids.empty() ? std::vector<FormerId>{{finding.id}} : finding.former_ids) {
      former.rule = former.rule.empty() ? finding.rule : former.rule;
      former.file = former.file.empty() && finding.location ? finding.location->file : former.file;
      formers.push_back(std::move(former));
    }
    return true;
  });
  for (Finding& finding : findings) {
    if (const auto formers = absorbed.find(finding.id); formers != absorbed.end()) {
      std::ranges::move(formers->second, std::back_inserter(finding.former_ids));
    }
  }
}

Leaders link_findings(std::vector<Finding>& findings, const BreakSites& sites, const Run& run) {
  follow_merged_causes(findings);
  const std::map<Frame, Piece> pieces = pieces_of(sites, run);
  Leaders leaders;
  for (Finding& finding : findings) {
    if (finding.caused_by.empty() && traits_of(finding.rule).explains_recompiles) {
      const Involvement found = involvement(finding, pieces, run);
      if (found.site == nullptr || found.site->clearest->kind == BreakKind::kOptimizer) {
        continue;
      }
      const std::string place = short_place(found.site->line);
      if (found.is_cause) {
        finding.caused_by = found.site->id;
        add_paragraph(finding.detail,
                      fmt::format("It is compiled on its own only because of the graph break at "
                                  "{}. Without that, all its calls would be part of one graph.",
                                  place));
        finding.advice.insert(finding.advice.begin(), Advice{"Fix that graph break."});
      } else if (found.frames.size() > 1 && found.share >= kLeastShareOfPieces) {
        leaders[finding.id] = found.site->id;
        for (const BreakSite* other : found.others) {
          if (!leaders.contains(found.site->id)) {
            leaders.try_emplace(other->id, found.site->id);
          }
        }
        add_paragraph(finding.detail,
                      fmt::format("The graph break at {} multiplies this: the code is in {} pieces "
                                  "that recompile one by one.",
                                  place, found.frames.size()));
      }
    }
    if (!finding.caused_by.empty()) {
      leaders[finding.id] = finding.caused_by;
    }
  }
  return leaders;
}

}  // namespace compilescope
