#include "rules/recompiles/finding.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/containers.h"
#include "base/strings.h"
#include "base/wording.h"
#include "rules/breaks/advice.h"
#include "rules/recompiles/call_site.h"
#include "rules/recompiles/wording.h"

namespace compilescope {
namespace {

// Beyond these, a finding only grows: the count says the rest.
constexpr std::size_t kMostChanges = 64;
constexpr std::size_t kMostValues = 64;

// Dynamo's ___stack0 is whatever the interrupted line was in the middle of computing.
std::string name_of_stack_value(const Difference& difference, const Compile& compile,
                                const BreakSite* site) {
  const std::string_view part = after(after(difference.source, "L['___stack"), "']");
  if (site != nullptr && resumes_at(*site, compile) && !part.starts_with('.') &&
      (site->clearest->kind == BreakKind::kDataDependentShape) ==
          difference.dimension.has_value()) {
    if (const std::string expression = breaking_expression(*site); !expression.empty()) {
      return expression + std::string(part);
    }
  }
  return fmt::format("a value computed at {}:{}", base_name(compile.function.file),
                     compile.function.line);
}

bool is_width(const Difference& difference) {
  return difference.is_parameter && difference.kind == GuardKind::kSize;
}

void add_change(std::vector<Variation>& changes, const Difference& difference, CompileRef ref,
                const Context& context) {
  const Location& function = compile_at(context.run, ref).function;
  auto change = std::ranges::find_if(changes, [&](const Variation& known) {
    return known.source == difference.source.view() && known.dimension == difference.dimension &&
           known.kind == difference.kind && known.function == function;
  });
  if (change == changes.end()) {
    if (changes.size() == kMostChanges) {
      return;
    }
    std::string name = is_stack_value(difference.source)
                           ? name_of_stack_value(difference, compile_at(context.run, ref),
                                                 context.break_sites.resumed_by(ref))
                           : variable_name(difference.source);
    change = changes.insert(change, {difference.kind,
                                     difference.source.str(),
                                     name.empty() ? "an input" : name,
                                     difference.dimension,
                                     {},
                                     function,
                                     difference.is_parameter});
  }
  // One that has once changed on its own does not only follow a width.
  const std::vector<TensorInput>& inputs = compile_at(context.run, ref).inputs;
  change->is_parameter = change->is_parameter && (difference.is_parameter || inputs.empty());
  if (const auto input = std::ranges::find(inputs, difference.source, &TensorInput::source);
      input != inputs.end() && difference.kind == GuardKind::kSize && difference.dimension) {
    change->became_dynamic =
        change->became_dynamic.value_or(true) && input->is_dynamic(*difference.dimension);
  }
  if (change->values.empty() && difference.from.empty() && !difference.to.empty()) {
    change->values.emplace_back("something else");  // Or the new value would pass for the first.
  }
  for (const SharedText& value : {difference.from, difference.to}) {
    if (!value.empty() && change->values.size() < kMostValues) {
      add_once(change->values, value.view());
    }
  }
}

// A Python value is best shown where it is read, and a tensor at the function that it is passed to.
Location locate(const RecompileGroup& group, const Context& context) {
  if (group.source_site != nullptr) {
    return context.names.line(group.source_site->line);
  }
  const Recompile& first = group.recompiles.front();
  const Compile& compile = compile_at(context.run, first.compile);
  const GuardFailure* failure =
      first.differences.empty() ? nullptr : first.differences.front().failure;
  if (failure != nullptr && !failure->origin.file.empty() &&
      !is_framework_file(failure->origin.file)) {
    Location origin = failure->origin;
    // A guard's comment keeps only the last parts of the path.
    const bool is_own_file = base_name(origin.file) == base_name(compile.function.file);
    const bool is_whole = origin.file.view().starts_with('/') || contains(origin.file, ":");
    origin.file = is_own_file && !is_whole ? compile.function.file : origin.file;
    if (is_own_file || is_whole) {
      return context.names.line(origin);
    }
  }
  const bool is_generic =
      is_framework_file(compile.function.file) || is_wrapper_name(compile.function.function);
  const auto caller =
      std::find_if(compile.callers.rbegin(), compile.callers.rend(), [](const Location& frame) {
        return !is_framework_file(frame.file) && !is_wrapper_name(frame.function);
      });
  if (is_generic && !group.is_wrapper_reuse && caller != compile.callers.rend()) {
    return context.names.line(*caller);
  }
  Location head = context.names.line(compile.function);
  head.line = context.sources.skip_decorators(compile.function);
  return head;
}

// Code before one call cures nothing if the function's first version, or another of the group's,
// was compiled for a call elsewhere.
bool has_one_caller(const RecompileGroup& group, const Run& run) {
  const CompileRef first = group.recompiles.front().compile;
  const Compile& recompile = compile_at(run, first);
  const auto is_called_there = [&](const Compile& other) {
    const Location* line = calling_line(other);
    const Location* known = calling_line(recompile);
    return other.function != recompile.function ||
           (line != nullptr && line->file == known->file && line->line == known->line);
  };
  return is_called_there(*std::ranges::find(run.processes[first.process].compiles,
                                            recompile.function, &Compile::function)) &&
         std::ranges::all_of(group.recompiles, [&](const Recompile& one) {
           return is_called_there(compile_at(run, one.compile));
         });
}

void name_arguments(const RecompileGroup& group, const Context& context, Finding& finding) {
  const Compile& compile = compile_at(context.run, group.recompiles.front().compile);
  const std::optional<CallSite> site = CallSite::find(compile, context.sources);
  if (!site) {
    return;
  }
  finding.call = site->line();
  const bool is_only_call = has_one_caller(group, context.run);
  for (Variation& change : finding.variations) {
    const std::string argument =
        change.function == compile.function ? site->expression_for(change.source) : "";
    change.argument = is_only_call ? argument : "";
    if (change.name.starts_with("args[") && !argument.empty()) {
      change.name = argument;
    }
  }
}

void advise(const RecompileGroup& group, const Context& context, Finding& finding) {
  if (const BreakSite* site = group.source_site) {
    finding.caused_by = site->id;
    add_paragraph(finding.detail,
                  fmt::format("The graph break at {} hands its result to the next graph as a fixed "
                              "input, so each new result compiles that again.",
                              short_place(site->line)));
    finding.advice = {{"Fix that graph break."}};
    return;
  }
  if (group.is_wrapper_reuse) {
    add_paragraph(finding.detail,
                  "Dynamo counts versions by code object, so all those functions use up one "
                  "recompile limit.");
    finding.advice = {{"A wrapper is compiled on its own only where its caller is split or runs "
                       "eagerly: fix that first.",
                       ""},
                      {"Compile the function itself, below its decorators.", ""}};
    return;
  }
  const Compile& compile = compile_at(context.run, group.recompiles.front().compile);
  if (const Location* caller = calling_line(compile);
      caller != nullptr && finding.location && caller->line != finding.location->line) {
    const std::string call(syntax::without_comment(context.sources.code_at(*caller)));
    add_paragraph(finding.detail, fmt::format("Called at {}{}{}", short_place(*caller),
                                              call.empty() ? "." : ": ", call));
  }
}

}  // namespace

Finding recompile_finding(const RecompileGroup& group, const Context& context) {
  Finding finding{.cause = group.cause, .location = locate(group, context), .unit = "recompile"};
  // With a part's id, an ignore of that part would hide the others.
  finding.id = finding_id({group.parts.empty() ? "recompile" : "recompiles", group.key});
  for (const RecompileGroup& part : group.parts) {
    FormerId& former = finding.former_ids.emplace_back(
        FormerId{finding_id({"recompile", part.key}),
                 part.limit_hits.empty() ? "recompile" : "recompile-limit",
                 locate(part, context).file, part.limit_hits});
    for (const Recompile& recompile : part.recompiles) {
      former.compiles.push_back(recompile.compile);
    }
  }
  for (const Recompile& recompile : group.recompiles) {
    const Compile& compile = compile_at(context.run, recompile.compile);
    add_share(finding, recompile.compile.process, compile.is_recompile ? 1 : 0);
    finding.charges.push_back({recompile.compile, Portion::kWhole});
    // The inputs of compiled autograd's graph have no names that the user would know.
    if (compile.id.autograd && !finding.variations.empty()) {
      continue;
    }
    const bool has_other_widths = std::ranges::any_of(recompile.differences, is_width);
    for (Difference difference : recompile.differences) {
      // An activation's size follows its layer's width, and no dynamic size stops that.
      difference.is_parameter |= has_other_widths && difference.kind == GuardKind::kSize;
      add_change(finding.variations, difference, recompile.compile, context);
      add_evidence(finding, difference.failure != nullptr ? difference.failure->text.view() : "");
    }
    for (const PythonValue& integer : recompile.integers) {
      add_change(finding.variations,
                 {.kind = GuardKind::kInteger,
                  .source = integer.source,
                  .to = integer.value,
                  .is_parameter = has_other_widths},
                 recompile.compile, context);
    }
  }
  if (finding.variations.empty()) {
    finding.advice = {{"Record the job with `compilescope run`, to learn what changes."}};
    return finding;
  }
  // A wrapper knows a value only by its position, so lead with a function that names it.
  std::stable_partition(finding.variations.begin(), finding.variations.end(),
                        [&](const Variation& change) {
                          return group.is_wrapper_reuse || !change.name.starts_with("args[");
                        });
  if (finding.evidence.empty() && finding.cause != Cause::kOther) {
    add_paragraph(
        finding.detail,
        "PyTorch's own reason names another change; this one shows in the recorded inputs.");
    add_evidence(
        finding,
        compile_at(context.run, group.recompiles.front().compile).guard_failures.front().text);
  }
  if (!group.is_wrapper_reuse) {
    name_arguments(group, context, finding);
    add_paragraph(finding.detail, other_changes(finding.variations));
    add_paragraph(finding.detail, sizes_of_one(finding.variations));
  }
  advise(group, context, finding);
  return finding;
}

std::string why_it_recompiles(const RecompileGroup& group, const Finding& finding) {
  if (group.is_wrapper_reuse) {
    return " because it is a decorator's wrapper, which several functions or classes share";
  }
  return finding.variations.empty() ? ", and the log does not say what changed"
                                    : " because " + what_changes(finding.variations);
}

std::vector<std::string> recompiled_functions(const RecompileGroup& group, const Context& context) {
  std::vector<std::string> names;
  for (const Recompile& recompile : group.recompiles) {
    add_once(
        names,
        context.report.compile_names[recompile.compile.process][recompile.compile.compile].view());
  }
  // Methods tell the user most, and wrappers least.
  std::stable_partition(names.begin(), names.end(),
                        [](const std::string& name) { return !is_wrapper_name(name); });
  std::stable_partition(names.begin(), names.end(),
                        [](const std::string& name) { return contains(name, "."); });
  return names;
}

}  // namespace compilescope
