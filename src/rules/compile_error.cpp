#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "base/containers.h"
#include "base/wording.h"
#include "model/failure_kind.h"
#include "rules/breaks/advice.h"
#include "rules/failures/finding.h"
#include "rules/failures/marks.h"
#include "rules/rule.h"

namespace compilescope {
namespace {

struct Failed {
  std::uint32_t process = 0;
  std::optional<std::uint32_t> index;  // Empty if no compile holds the error, as of a backward.
  const Compile* compile = nullptr;
  const CompileFailure* failure = nullptr;
  Location line;
};

// That has a rule of its own, even where Dynamo was the one that touched it.
bool touched_overwritten_output(const Compile& compile) {
  return std::ranges::any_of(compile.cudagraph_notices, [](const CudagraphNotice& notice) {
    return notice.trouble == CudagraphTrouble::kOverwrittenOutput;
  });
}

std::vector<Failed> failed_compiles(const Run& run) {
  static const Compile no_compile;
  static const CompileFailure no_failure;
  std::vector<Failed> all;
  const auto add = [&](Failed failed) {
    const Location* const user_line = innermost_user_line(failed.failure->stack);
    failed.line = user_line != nullptr ? *user_line : failed.compile->function;
    all.push_back(std::move(failed));
  };
  for (std::uint32_t process = 0; process < run.processes.size(); ++process) {
    const std::vector<Compile>& compiles = run.processes[process].compiles;
    for (std::uint32_t index = 0; index < compiles.size(); ++index) {
      const Compile& compile = compiles[index];
      if (compile.outcome == Outcome::kError && !touched_overwritten_output(compile)) {
        add({process, index, &compile, compile.failure ? &*compile.failure : &no_failure});
      }
    }
    for (const CompileFailure& crash : run.processes[process].crashes) {
      if (!crash.was_running) {
        add({process, std::nullopt, &no_compile, &crash});
      }
    }
  }
  return all;
}

// A fault of the machine is one cause wherever it strikes. So is an error that names no line, and
// meets one function after another as suppress_errors gives each up.
std::tuple<FailureKind, SharedText, Location> cause_of(const Failed& failed) {
  const CompileFailure& failure = *failed.failure;
  if (is_fault_of_machine(failure.kind)) {
    return {failure.kind, failure.subject, Location()};
  }
  if (failed.line == failed.compile->function && failure.was_fatal != true) {
    return {failure.kind, failure.gist, Location()};
  }
  return {failure.kind, failure.type, failed.line};
}

std::string id_at(const Location& line, const Failed& failed) {
  const Location& named = line.function.empty() ? failed.compile->function : line;
  return finding_id({"compile-error", portable_path(line.file), written_name(named.function),
                     failed.failure->type});
}

// Release 0.1 had one finding for each line, and knew no line for a marked dimension.
void identify(const std::vector<Failed>& group, Finding& finding) {
  const CompileFailure& failure = *group.front().failure;
  finding.id = is_fault_of_machine(failure.kind)
                   ? finding_id({"compile-error", to_string(failure.kind), failure.subject})
                   : id_at(group.front().line, group.front());
  std::map<std::string, SharedText> former;
  for (const Failed& failed : group) {
    const bool had_line = failure.kind != FailureKind::kMarkedDimension || !failed.index;
    const Location& line = had_line ? failed.line : failed.compile->function;
    former.emplace(id_at(line, failed), line.file);
  }
  if (former.size() > 1 || !former.contains(finding.id)) {
    for (const auto& [id, file] : former) {
      finding.former_ids.push_back({.id = id, .file = file});
    }
  }
}

std::string failure_aftermath(const CompileFailure& failure, std::size_t functions) {
  if (failure.was_fatal != false) {
    return failure.was_fatal ? "The error was raised into the job." : "";
  }
  return fmt::format(
      "The job went on: the error was caught or suppressed{}.",
      functions > 1 ? fmt::format(", so {} functions fall back to eager", functions) : "");
}

void describe_break(const Failed& failed, const std::string& subject, const Context& context,
                    Finding& finding) {
  const BreakSite site{.line = failed.line,
                       .code = context.sources.code_at(failed.line),
                       .clearest = &failed.compile->breaks.back()};
  finding.title = fmt::format("{} cannot be one graph, as fullgraph=True demands: {}.", subject,
                              what_breaks(site));
  finding.detail.clear();
  finding.advice = break_remedies(site);
  finding.advice.push_back({"Drop fullgraph=True, so that the graph breaks there instead."});
  finding.break_kind = site.clearest->kind;
  finding.gb_id = site.clearest->gb_id.view();
}

Finding describe_failures(const std::vector<Failed>& group, const Context& context) {
  const Failed& first = group.front();
  const CompileFailure& failure = *first.failure;
  Finding finding{.location = context.names.line(first.line), .unit = "failed compile"};
  std::vector<std::string> functions;
  for (const Failed& failed : group) {
    add_share(finding, failed.process);
    if (failed.index) {
      finding.charges.push_back({{failed.process, *failed.index}, Portion::kWhole});
    }
    if (!failed.compile->function.function.empty()) {
      add_once(functions, context.names.function(*failed.compile).function.view());
    }
  }
  identify(group, finding);
  explain_failure(failure, finding);
  finding.title =
      fmt::format("{} failed: {}.",
                  functions.empty() ? "torch.compile" : "Compiling " + list_in_words(functions, 3),
                  gist_in_words(failure));
  if (failure.kind == FailureKind::kGraphBreak && !first.compile->breaks.empty()) {
    describe_break(first, functions.empty() ? "The function" : functions.front(), context, finding);
  } else if (failure.kind == FailureKind::kExport) {
    finding.title = fmt::format("Export failed: {}.", gist_in_words(failure));
  } else if (failure.kind == FailureKind::kMarkedDimension) {
    explain_specialised_mark(*first.compile, failure, context, finding);
  }
  add_paragraph(finding.detail, failure_aftermath(failure, functions.size()));
  return finding;
}

void find_compile_errors(const Context& context, std::vector<Finding>& findings) {
  std::map<decltype(cause_of(Failed())), std::size_t> known;
  std::vector<std::vector<Failed>> groups;
  for (Failed& failed : failed_compiles(context.run)) {
    const std::size_t group = known.try_emplace(cause_of(failed), groups.size()).first->second;
    groups.resize(std::max(groups.size(), group + 1));
    groups[group].push_back(std::move(failed));
  }
  for (const std::vector<Failed>& group : groups) {
    findings.push_back(describe_failures(group, context));
  }
}

}  // namespace

extern const Rule kCompileErrorRule = {
    .id = "compile-error",
    .summary = "A compile failed with an error.",
    .meaning =
        "Tracing or the backend raised an error, or fullgraph=True met a graph break. The error "
        "reaches the job, unless "
        "suppress_errors is set, in which case the function runs eagerly.",
    .cost =
        "The job dies, or loses the function's speed-up. The cost shown is the time spent before "
        "the "
        "failure.",
    .example = "@torch.compile(fullgraph=True)\ndef step(x):\n    print(x)  # raises",
    .cure =
        "Each kind of error has its own: a broken tool chain needs a compiler, a header or "
        "Triton, and most others a change at the line shown. `compilescope fix` tries those that "
        "need no edit.",
    .find = find_compile_errors,
    .traits = {.is_failure = true},
};

}  // namespace compilescope
