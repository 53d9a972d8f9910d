#include <fmt/format.h>

#include "base/wording.h"
#include "rules/recompiles/finding.h"

namespace compilescope {
namespace {

void find_recompile_causes(const Context& context, std::vector<Finding>& findings) {
  for (const RecompileGroup& group : context.recompile_groups) {
    if (!group.limit_hits.empty()) {
      continue;
    }
    Finding& finding = findings.emplace_back(recompile_finding(group, context));
    const std::vector<std::string> functions = recompiled_functions(group, context);
    finding.title = fmt::format("{} {}{}.", list_in_words(functions, 2),
                                functions.size() == 1 ? "recompiles" : "recompile",
                                why_it_recompiles(group, finding));
  }
}

}  // namespace

extern const Rule kRecompileRule = {
    .id = "recompile",
    .summary =
        "A function is compiled again, because something that its graph relied on has changed.",
    .meaning =
        "Compiled code is guarded on the shapes, dtypes, Python values and objects that it was "
        "traced with. When no cached "
        "version's guards pass, the function is compiled again. PyTorch logs only the first guard "
        "that failed in each version, "
        "so the cause here is the difference from the nearest version, in the guards and in the "
        "recorded inputs. One change "
        "that recompiles several functions is one finding.",
    .cost =
        "Each recompile stalls a step for a whole compile, on every rank that waits for this one, "
        "and uses up one of the "
        "function's few cached versions. The cost shown is the time of those compiles, split where "
        "one "
        "had several causes.",
    .example = "for batch in loader:  # of varying length\n    loss = compiled(batch)",
    .cure =
        "Make what varies dynamic (torch._dynamo.mark_dynamic), keep changing numbers in tensors, "
        "or stop it varying. One "
        "recompile for evaluation or for a short last batch is normal.",
    .find = find_recompile_causes,
    .traits = {.explains_recompiles = true},
};

}  // namespace compilescope
