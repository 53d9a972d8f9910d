#include <fmt/format.h>

#include <algorithm>

#include "base/containers.h"
#include "base/wording.h"
#include "rules/recompiles/finding.h"

namespace compilescope {
namespace {

std::string limit_in_words(const LimitHit& hit) {
  const std::string name = hit.setting.empty() ? "the recompile limit" : hit.setting.str();
  return hit.limit ? fmt::format("{} ({})", name, *hit.limit) : name;
}

std::string_view limit_aftermath(const LimitHit& hit) {
  if (hit.was_fatal == true) {
    return "PyTorch raised an error here, as it does under fullgraph=True: the job died unless it "
           "caught that.";
  }
  return hit.was_fatal ? "Calls that match none of the compiled versions now run eagerly, with no "
                         "further message."
                       : "Unless fullgraph=True made this an error, calls that match none of the "
                         "compiled versions now run eagerly, with no further message.";
}

// The compile that hits a limit of N is number N, unless earlier ones ran under a higher limit.
bool saw_higher_limit(const Compile& compile, const LimitHit& hit) {
  return hit.limit && compile.id.number > *hit.limit + 1 && hit.setting == "recompile_limit" &&
         (compile.guard_failures.size() == 1 || std::ssize(compile.guard_failures) > *hit.limit);
}

void mention_threads(const Compile& compile, Finding& finding) {
  add_paragraph(finding.detail,
                fmt::format("This is compile {}, past the limit, so the limit may have been raised "
                            "in another thread: from torch 2.12 a setting holds only in the thread "
                            "that made it.",
                            to_string(compile.id)));
  finding.advice.push_back(
      {"If you raised the limit, raise it in every thread that calls the "
       "compiled code, autograd's included."});
}

void find_limit_hits(const Context& context, std::vector<Finding>& findings) {
  for (const RecompileGroup& group : context.recompile_groups) {
    if (group.limit_hits.empty()) {
      continue;
    }
    Finding& finding = findings.emplace_back(recompile_finding(group, context));
    finding.severity = Severity::kError;
    // A console log may show the warning and none of the recompiles before it.
    const bool shows_recompiles = std::ranges::any_of(
        finding.shares, [](const ProcessShare& share) { return share.count > 0; });
    finding.unit = shows_recompiles ? finding.unit : "limit hit";
    std::vector<std::string> names;
    for (const CompileRef ref : group.limit_hits) {
      const Location function = context.names.function(compile_at(context.run, ref));
      add_once(finding.eager_functions, function);
      add_once(names, function.function.view());
      add_share(finding, ref.process, shows_recompiles ? 0 : 1);
      finding.charges.push_back({ref, Portion::kWhole});
    }
    const Compile& compile = compile_at(context.run, group.limit_hits.front());
    const LimitHit hit = compile.limit_hit.value_or(LimitHit());
    finding.title = fmt::format("{} hit {}{}.", list_in_words(names, 3), limit_in_words(hit),
                                why_it_recompiles(group, finding));
    const std::string rest = std::exchange(finding.detail, std::string(limit_aftermath(hit)));
    add_paragraph(finding.detail, rest);
    if (saw_higher_limit(compile, hit)) {
      mention_threads(compile, finding);
    }
    if (hit.was_fatal == true) {
      finding.eager_functions.clear();
    }
  }
}

}  // namespace

extern const Rule kRecompileLimitRule = {
    .id = "recompile-limit",
    .summary = "A function recompiled so often that PyTorch stopped compiling it.",
    .meaning =
        "PyTorch keeps 8 versions of a function by default (recompile_limit, once "
        "cache_size_limit), and 256 over all the "
        "objects that share its code (accumulated_recompile_limit). Past that it warns once, and "
        "calls that match no version "
        "run eagerly. Under fullgraph=True it raises an error instead.",
    .cost =
        "The job pays for all those compiles, then checks their guards on every call, and runs "
        "eagerly all the same. The cost shown is the compile time alone.",
    .example = "model.step += 1  # forward reads self.step\nloss = compiled(x)",
    .cure =
        "Fix what keeps changing, as for `recompile`. Raise the limit only for a small set of "
        "cases that repeat.",
    .find = find_limit_hits,
    .traits = {.is_fallback = true, .explains_recompiles = true},
};

}  // namespace compilescope
