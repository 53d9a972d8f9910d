#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "base/containers.h"
#include "base/strings.h"
#include "base/wording.h"
#include "model/failure_kind.h"
#include "rules/failures/attention.h"
#include "rules/failures/finding.h"
#include "rules/rule.h"

namespace compilescope {
namespace {

// A console log has no callers, so there any recompile may be the one.
bool may_be_checkpointed(const Compile& compile) {
  return compile.callers.empty() || std::ranges::any_of(compile.callers, [](const Location& frame) {
           return is_installed_file(frame.file) && contains(base_name(frame.file), "checkpoint");
         });
}

// The finding about a process's last recompile under activation checkpointing.
const Finding* checkpointed_recompile(std::uint32_t process, const Run& run,
                                      const std::vector<Finding>& findings) {
  const Finding* cause = nullptr;
  std::uint32_t latest = 0;
  for (const Finding& finding : findings) {
    for (const Charge& charge : finding.charges) {
      const Compile& compile = compile_at(run, charge.compile);
      if (traits_of(finding.rule).explains_recompiles && charge.compile.process == process &&
          charge.compile.compile >= latest && (compile.is_recompile || compile.limit_hit) &&
          may_be_checkpointed(compile)) {
        cause = &finding;
        latest = charge.compile.compile;
      }
    }
  }
  return cause;
}

std::string function_of(const Finding& finding) {
  return finding.location && !finding.location->function.empty() ? finding.location->function.str()
                                                                 : "the function";
}

Finding describe_crash(CompileFailure crash, std::uint32_t process_index, const Context& context,
                       const std::vector<Finding>& findings) {
  const Process& process = context.run.processes[process_index];
  Finding finding{.title = fmt::format("Compiled code raised an error: {}.", gist_in_words(crash)),
                  .unit = "crash"};
  const Finding* cause = nullptr;
  std::string cure;
  if (died_of_unfused_attention(process, crash)) {
    crash.kind = FailureKind::kUnfusedOutOfMemory;
    Stack callers = unfused_attention_callers(process);
    callers.insert(callers.end(), crash.stack.begin(), crash.stack.end());
    cause = why_attention_is_eager(callers, findings);
    finding.title = fmt::format("The job ran out of memory after flex_attention ran unfused: {}.",
                                gist_in_words(crash));
    cure = "Fix the finding that makes it fall back to eager. A smaller batch only hides it.";
  } else if (crash.kind == FailureKind::kCheckpointMismatch) {
    cause = checkpointed_recompile(process_index, context.run, findings);
    finding.title =
        cause == nullptr
            ? "The backward pass failed with a CheckpointError: the recomputation differs from "
              "the forward pass."
            : fmt::format(
                  "The backward pass failed with a CheckpointError, as {} was recompiled "
                  "between its forward pass and its recomputation.",
                  function_of(*cause));
    cure = "Fix that recompile, so that both run the same version.";
  } else if (has(std::array{FailureKind::kWrappedKeys, FailureKind::kWrappedModule,
                            FailureKind::kPickled, FailureKind::kTracedAgain},
                 crash.kind)) {
    finding.title = fmt::format("A compiled module was used in place of the original: {}.",
                                gist_in_words(crash));
  }
  explain_failure(crash, finding);
  if (cause != nullptr) {
    finding.caused_by = cause->id;
    finding.advice.front() = {cure};
  }
  return finding;
}

void find_crashes(const Context& context, std::vector<Finding>& findings) {
  std::map<std::tuple<FailureKind, Location, SharedText>, std::size_t> known;
  for (std::uint32_t process = 0; process < context.run.processes.size(); ++process) {
    for (const CompileFailure& crash : context.run.processes[process].crashes) {
      if (!crash.was_running) {
        continue;
      }
      const Location* const user_line = innermost_user_line(crash.stack);
      const Location line = user_line != nullptr ? *user_line : Location();
      const auto [entry, is_new] =
          known.try_emplace({crash.kind, line, crash.type}, findings.size());
      if (is_new) {
        Finding finding = describe_crash(crash, process, context, findings);
        finding.id = finding_id({"crash", portable_path(line.file), written_name(line.function),
                                 to_string(crash.kind)});
        finding.location = context.names.line(line);
        findings.push_back(std::move(finding));
      }
      add_share(findings[entry->second], process);
    }
  }
}

}  // namespace

extern const Rule kCrashRule = {
    .id = "crash",
    .summary = "Code that had compiled raised an error.",
    .meaning =
        "A compiled graph or its backward pass failed while it ran, or the job died of something "
        "that torch.compile led to, such as a recompile under activation checkpointing. Where "
        "another finding is behind it, the crash names that as its cause.",
    .cost = "The job dies, unless it catches the error.",
    .example =
        "for n in (6, 10):  # the second size recompiles\n    loss += checkpoint(compiled, x[:n], "
        "use_reentrant=False)\nloss.backward()  # raises",
    .cure = "Each kind of error has its own; `compilescope fix` tries those that need no edit.",
    .find = find_crashes,
    .traits = {.is_failure = true},
};

}  // namespace compilescope
