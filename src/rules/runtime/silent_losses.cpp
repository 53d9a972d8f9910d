// Two things that PyTorch leaves out of a compiled step without failing: a hook, and CUDA graphs.

#include <fmt/format.h>

#include <map>
#include <string>
#include <utility>

#include "base/containers.h"
#include "base/strings.h"
#include "base/wording.h"
#include "model/recording.h"
#include "rules/hooks.h"
#include "rules/rule.h"

namespace compilescope {
namespace {

Finding ignored_hook_finding(const Context& context, const KnownHook& hook) {
  return {
      .id = finding_id({"ignored-hook", portable_path(hook.function.file), hook.function.function}),
      .severity = Severity::kError,
      .detail =
          "It was registered after that code had been compiled without it. PyTorch does not check "
          "for new hooks, so whatever the hook records or changes is missing, and the compiled "
          "model differs from the eager one.",
      .location = context.names.line(hook.function),
      .unit = "module",
      .remedies = {{"Register the hook before the first compiled call.", ""},
                   {"Or have PyTorch check hooks and recompile; set this before the first call.",
                    "torch._dynamo.config.skip_nnmodule_hook_guards = False"}}};
}

void find_ignored_hooks(const Context& context, std::vector<Finding>& findings) {
  std::map<Location, std::pair<Finding, std::vector<std::string>>> by_hook;
  for (std::uint32_t index = 0; index < context.run.processes.size(); ++index) {
    const ProcessRecording* recording = context.run.processes[index].recording.get();
    for (std::size_t i = 0; recording != nullptr && i < recording->ignored_hooks.size(); ++i) {
      const auto& [hook, path] = recording->ignored_hooks[i];
      auto& [finding, modules] = by_hook[hook.function];
      if (modules.empty()) {
        finding = ignored_hook_finding(context, hook);
      }
      add_once(modules, path.view());
      add_share(finding, index);
      finding.title = fmt::format("The {} {} on {} never runs.", hook_kind_in_words(hook.kind),
                                  hook.function.function, list_in_words(modules, 3));
    }
  }
  for (auto& [hook, entry] : by_hook) {
    findings.push_back(std::move(entry.first));
  }
}

// "mutated inputs (3 instances). Found from : …" is one reason, whatever the number and place.
std::string_view skip_reason(std::string_view text) {
  consume(text, "skipping cudagraphs due to ");
  return trim(before(before(before(text, "\n"), ". Found from"), " ("));
}

void find_cudagraph_skips(const Context& context, std::vector<Finding>& findings) {
  std::map<std::string_view, Finding> by_reason;
  for (CompileRef ref; ref.process < context.run.processes.size(); ++ref.process) {
    const std::vector<Compile>& compiles = context.run.processes[ref.process].compiles;
    for (ref.compile = 0; ref.compile < compiles.size(); ++ref.compile) {
      for (const SharedText& text : compiles[ref.compile].cudagraph_skips) {
        const std::string_view reason = skip_reason(text);
        Finding& finding = by_reason[reason];
        if (finding.id.empty()) {
          finding = {
              .id = finding_id({"cudagraph-skip", reason}),
              .title = fmt::format("CUDA graphs are skipped: {}.",
                                   reason.empty() ? "PyTorch gives no reason" : reason),
              .detail = "The graph still runs compiled, but launches its kernels one by one.",
              .location = context.names.function(compiles[ref.compile]),
              .unit = "graph",
              .remedies = {{"Keep every tensor of the graph on one GPU, and do not change "
                            "its inputs in place; mark buffers that it updates as static.",
                            "torch._dynamo.mark_static_address(buffer)"}}};
        }
        add_share(finding, ref.process);
        add_evidence(finding, text);
        finding.charges.push_back({ref, Portion::kNothing});
      }
    }
  }
  for (auto& [reason, finding] : by_reason) {
    findings.push_back(std::move(finding));
  }
}

}  // namespace

extern const Rule kIgnoredHookRule = {
    .id = "ignored-hook",
    .summary = "A hook that was added after compiling never runs.",
    .meaning =
        "A module without hooks is compiled without a guard on that fact, so a hook that is "
        "registered later causes no recompile and is never called. Needs `compilescope run`.",
    .cost = "No time: the compiled model silently computes something else than the eager one.",
    .example = "compiled(x)\nmodel.norm.register_forward_hook(clamp)\ncompiled(x)  # not clamped",
    .cure =
        "Register hooks before the first call, or set "
        "torch._dynamo.config.skip_nnmodule_hook_guards = False.",
    .find = find_ignored_hooks,
};

extern const Rule kCudagraphSkipRule = {
    .id = "cudagraph-skip",
    .summary = "A graph that was meant to run as a CUDA graph does not.",
    .meaning =
        "Under mode=\"reduce-overhead\" or \"max-autotune\", Inductor falls back to ordinary "
        "launches for a graph with CPU tensors, mutated inputs or operators that synchronise.",
    .cost = "Each kernel is launched from the host again, which is what the mode was to avoid.",
    .example = "@torch.compile(mode=\"reduce-overhead\")\ndef f(x):\n    return x.add_(1)",
    .cure =
        "Remove what PyTorch names as the reason. Where the log lacks it, record with "
        "TORCH_LOGS=perf_hints.",
    .find = find_cudagraph_skips,
};

}  // namespace compilescope
