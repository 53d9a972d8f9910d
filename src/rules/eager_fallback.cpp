#include <fmt/format.h>

#include <algorithm>

#include "base/containers.h"
#include "base/strings.h"
#include "base/wording.h"
#include "rules/breaks/advice.h"
#include "rules/breaks/finding.h"

namespace compilescope {
namespace {

struct Blocker {
  Obstacle obstacle = Obstacle::kUnknown;
  const Location* line = nullptr;  // In the function that was given up.
};

Blocker find_blocker(const BreakEvent& fallback, const Context& context) {
  const Location& head = compile_at(context.run, fallback.compile).function;
  const Stack& stack = fallback.message->stack;
  const auto own = std::find_if(stack.rbegin(), stack.rend(), [&](const Location& frame) {
    return frame.file == head.file &&
           (frame.function.empty() || written_name(frame.function) == written_name(head.function));
  });
  Blocker blocker{fallback.message->obstacle, own == stack.rend() ? nullptr : &*own};
  if (blocker.line != nullptr &&
      (blocker.obstacle == Obstacle::kUnknown || blocker.obstacle == Obstacle::kNone)) {
    blocker.obstacle = context.sources.obstacle_around(*blocker.line);
  }
  return blocker;
}

void explain(const BreakSite& site, const Context& context, Finding& finding) {
  const Blocker blocker = find_blocker(site.fallbacks.back(), context);
  const bool is_elsewhere = blocker.line != nullptr && (blocker.line->line != site.line.line ||
                                                        blocker.line->file != site.line.file);
  const std::string subject =
      is_elsewhere ? fmt::format("The call at {} that leads here", short_place(*blocker.line))
                   : "The line";
  const auto lead_with = [&](const std::string& paragraph) {
    finding.detail = finding.detail.empty() ? paragraph : paragraph + "\n" + finding.detail;
  };
  if (blocker.obstacle == Obstacle::kLoop) {
    lead_with(subject +
              " is inside a loop, where Dynamo cannot resume after a break, so it gave up the "
              "whole function.");
    finding.remedies.push_back(
        {"Or compile the loop's body instead of the loop, so that the break costs one split.",
         "for layer in layers:\n    layer.compile()"});
  } else if (blocker.obstacle == Obstacle::kTryOrWith) {
    lead_with(subject +
              " is inside a try or with block, where Dynamo cannot resume after a break, so it "
              "gave up the whole function.");
    finding.remedies.push_back(
        {"Or move the line out of the block, or the block out of the compiled function.", ""});
  } else if (contains(compile_at(context.run, site.fallbacks.back().compile).breaks.back().title,
                      "Backend compiler") ||
             contains(site.clearest->title, "OutputException")) {
    lead_with(
        "Dynamo traced the line, but the backend could not compile it, so the whole function was "
        "given up.");
  } else {
    lead_with(
        "Dynamo could not resume after the break, as happens inside loops, try and with blocks and "
        "generators, so it gave up the whole function.");
  }
}

void find(const Context& context, std::vector<Finding>& findings) {
  for (const BreakSite& site : context.break_sites.all()) {
    if (site.fallbacks.empty()) {
      continue;
    }
    Finding& finding = findings.emplace_back(break_finding(site, context));
    finding.severity = Severity::kError;
    std::vector<std::string> names;
    for (const BreakEvent& fallback : site.fallbacks) {
      const Compile& compile = compile_at(context.run, fallback.compile);
      const Location function = compile.function.file.empty() ? context.names.line(site.line)
                                                              : context.names.function(compile);
      add_once(finding.eager_functions, function);
      const bool is_rest = is_resume_name(compile.function.function);
      add_once(names,
               is_rest ? fmt::format("{} after line {}", function.function, compile.function.line)
                       : function.function.str());
      finding.charges.push_back(
          {fallback.compile, compile.is_recompile ? Portion::kNothing : Portion::kWhole});
    }
    const std::string place = where_it_breaks(site, context);
    const bool is_named = names.size() == 1 && names.front().starts_with(place);
    finding.title = fmt::format("{} {} eagerly, because {}{}.", list_in_words(names, 3),
                                names.size() == 1 ? "runs" : "run", what_breaks(site),
                                is_named ? "" : " in " + place);
    explain(site, context, finding);
  }
}

}  // namespace

extern const Rule kEagerFallbackRule = {
    .id = "eager-fallback",
    .summary =
        "A function is not compiled at all, because of a break that Dynamo cannot resume after.",
    .meaning =
        "Dynamo cannot split a function inside a loop, a try or with block, or a generator. It "
        "then gives the whole function "
        "up for good, and compiles only the functions that it calls. PyTorch prints nothing, and "
        "its break counter does not move.",
    .cost =
        "The function's own operations run at eager speed in every step. The price shown is only "
        "the compile time that was "
        "wasted; `run --profile` shows what the steps lose.",
    .example =
        "for layer in self.layers:\n    x = layer(x)\n    if x.isnan().any():  # forward now runs "
        "eagerly\n        raise ValueError",
    .cure =
        "Remove the break, or move it out of the loop or block. Failing that, compile the loop's "
        "body, such as each layer, "
        "rather than the function around it.",
    .find = find,
};

}  // namespace compilescope
