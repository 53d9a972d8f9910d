#include <fmt/format.h>

#include <algorithm>

#include "base/containers.h"
#include "base/strings.h"
#include "base/wording.h"
#include "read/messages/break_kind.h"
#include "rules/breaks/advice.h"
#include "rules/breaks/finding.h"
#include "syntax/python.h"

namespace compilescope {
namespace {

struct Blocker {
  Obstacle obstacle = Obstacle::kUnknown;
  const Location* line = nullptr;  // In the function that was given up.
};

Blocker find_blocker(const BreakEvent& fallback, const Context& context) {
  Blocker blocker{fallback.message->obstacle,
                  own_frame(*fallback.message, compile_at(context.run, fallback.compile))};
  if (blocker.line != nullptr &&
      (blocker.obstacle == Obstacle::kUnknown || blocker.obstacle == Obstacle::kNone)) {
    blocker.obstacle = context.sources.obstacle_around(*blocker.line);
  }
  return blocker;
}

// A decorator's wrapper or a comprehension seldom computes anything itself.
bool is_glue(const Compile& compile) {
  const std::string_view name = written_name(compile.function.function);
  return is_wrapper_name(name) || name.starts_with('<');
}

std::string name_of(const BreakEvent& fallback, const Location& function, const Context& context) {
  const Compile& compile = compile_at(context.run, fallback.compile);
  if (compile.function.function.view().starts_with('<')) {
    return "A comprehension";
  }
  if (!is_glue(compile)) {
    return is_resume_name(compile.function.function)
               ? fmt::format("{} after line {}", function.function, compile.function.line)
               : function.function.str();
  }
  const Location* own = own_frame(*fallback.message, compile);
  for (const Location& frame : fallback.message->stack) {
    if (own != nullptr && &frame > own && !is_wrapper_name(frame.function) &&
        !is_framework_file(frame.file)) {
      return fmt::format("The decorator around {}", context.names.line(frame).function);
    }
  }
  return "A decorator's wrapper";
}

// What the loops around a line take their callees from: `self.h` of `for step in self.h: step(x)`
// or of `self.h[i](x)`. Empty if the source does not show it.
std::string_view called_in_loop(const Location& line, const SourceFiles& sources) {
  const syntax::File* file = sources.file_for(line);
  const syntax::Node statement =
      file == nullptr ? syntax::Node() : syntax::statement_at(*file, line.line);
  for (syntax::Node loop = statement.enclosing({"for_statement", "function_definition"});
       loop.is("for_statement"); loop = loop.enclosing({"for_statement", "function_definition"})) {
    const std::vector<syntax::Node> variables = loop.field("left").find_all("identifier");
    const std::vector<syntax::Node> lists = loop.field("right").find_all("attribute");
    const auto list = std::ranges::find_if(
        lists, [](const syntax::Node& node) { return node.parent().field("function") != node; });
    for (const syntax::Call& call : syntax::calls_in(loop.field("body"))) {
      if (call.callee.is("subscript")) {
        return call.callee.field("value").text();
      }
      if (std::ranges::count(variables, call.callee.text(), &syntax::Node::text) > 0) {
        return list != lists.end() ? list->text() : loop.field("right").text();
      }
    }
  }
  return {};
}

void explain_fallback(const BreakSite& site, const BreakEvent& fallback, const Context& context,
                      Finding& finding) {
  const Blocker blocker = find_blocker(fallback, context);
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
    const std::string_view modules =
        blocker.line == nullptr ? "" : called_in_loop(*blocker.line, context.sources);
    finding.advice.push_back(
        {modules.empty()
             ? "Compile the loop's body as a function of its own, instead of the function around "
               "it."
             : fmt::format("Call compile() on each module of {}, instead of compiling the function "
                           "that loops over them.",
                           modules)});
  } else if (blocker.obstacle == Obstacle::kTryOrWith) {
    lead_with(subject +
              " is inside a try or with block, where Dynamo cannot resume after a break, so it "
              "gave up the whole function.");
    finding.advice.push_back(
        {"Move the line out of the block, or the block out of the compiled function."});
  } else if (failed_in_backend(compile_at(context.run, fallback.compile).breaks.back()) ||
             failed_in_backend(*site.clearest)) {
    lead_with(
        "Dynamo traced the line, but the backend could not compile it, so the whole function was "
        "given up.");
  } else {
    lead_with(
        "Dynamo could not resume after the break, as happens inside loops, try and with blocks and "
        "generators, so it gave up the whole function.");
  }
}

void find_eager_fallbacks(const Context& context, std::vector<Finding>& findings) {
  for (const BreakSite& site : context.break_sites.all()) {
    if (site.fallbacks.empty()) {
      continue;
    }
    Finding& finding = findings.emplace_back(break_finding(site, context));
    const auto is_real = [&](const BreakEvent& fallback) {
      return !is_glue(compile_at(context.run, fallback.compile));
    };
    const auto first_real = std::ranges::find_if(site.fallbacks, is_real);
    const bool has_real = first_real != site.fallbacks.end();
    finding.severity = has_real ? Severity::kError : Severity::kWarning;
    std::vector<std::string> names;
    for (const BreakEvent& fallback : site.fallbacks) {
      const Compile& compile = compile_at(context.run, fallback.compile);
      const Location function = compile.function.file.empty() ? context.names.line(site.line)
                                                              : context.names.function(compile);
      add_once(finding.eager_functions, function);
      if (is_real(fallback) || (!has_real && names.empty())) {
        add_once(names, name_of(fallback, function, context));
      }
      finding.charges.push_back(
          {fallback.compile, compile.is_recompile ? Portion::kNothing : Portion::kWhole});
    }
    const std::string place = where_it_breaks(site, context);
    const bool is_named =
        place.starts_with('<') || (names.size() == 1 && names.front().starts_with(place));
    finding.title = fmt::format("{} {} eagerly, because {}{}.", list_in_words(names, 3),
                                names.size() == 1 ? "runs" : "run",
                                is_named ? "" : fmt::format("in {}, ", place), what_breaks(site));
    explain_fallback(site, has_real ? *first_real : site.fallbacks.front(), context, finding);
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
        "The function's own operations run at eager speed in every step. The cost shown is only "
        "the compile time that was "
        "wasted; `run --profile` shows what the steps lose.",
    .example =
        "for layer in self.layers:\n    x = layer(x)\n    if x.isnan().any():  # forward now runs "
        "eagerly\n        raise ValueError",
    .cure =
        "Remove the break, or move it out of the loop or block. Failing that, compile the loop's "
        "body, such as each layer, "
        "rather than the function around it.",
    .find = find_eager_fallbacks,
    .traits = {.is_fallback = true},
};

}  // namespace compilescope
