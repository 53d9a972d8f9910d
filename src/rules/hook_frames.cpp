#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/containers.h"
#include "base/strings.h"
#include "base/wording.h"
#include "model/recording.h"
#include "read/messages/frames.h"
#include "rules/rule.h"

namespace compilescope {
namespace {

// The compiles that one call of a compiled module led to directly: its forward and its hooks.
struct ModuleCall {
  const Compile* forward = nullptr;
  std::vector<CompileRef> hooks;
  SharedText module_type;
  bool is_certain = false;
};

// Whether PyTorch's frames at the end of `callers` are those of a call of a compiled module.
bool ends_in_compiled_module_call(const Stack& callers) {
  bool has_module_call = false;
  bool has_compile_wrapper = false;
  for (auto frame = callers.rbegin(); frame != callers.rend() && is_framework_file(frame->file);
       ++frame) {
    has_module_call = has_module_call || is_module_call(*frame);
    has_compile_wrapper = has_compile_wrapper || is_compile_wrapper(*frame);
  }
  return has_module_call && has_compile_wrapper;
}

const KnownHook* known_hook(const Process& process, const Compile& compile) {
  const std::vector<KnownHook>& hooks = process.recording->hooks;
  const auto found = std::ranges::find(hooks, compile.function, &KnownHook::function);
  return found != hooks.end() && found->is_on_compiled_module ? &*found : nullptr;
}

// PyTorch drops the innermost callers, so a function that a split or eager forward calls looks
// just like a hook. It is told by its stack being one frame longer than that forward's.
std::vector<ModuleCall> module_calls(const Process& process, std::uint32_t process_index) {
  std::map<Stack, ModuleCall> by_callers;
  std::set<Stack> broken;
  for (std::uint32_t index = 0; index < process.compiles.size(); ++index) {
    const Compile& compile = process.compiles[index];
    const std::string_view name = compile.function.function;
    if (compile.is_recompile || is_resume_name(name) ||
        !ends_in_compiled_module_call(compile.callers)) {
      continue;
    }
    const KnownHook* known = process.recording ? known_hook(process, compile) : nullptr;
    ModuleCall& call = by_callers[compile.callers];
    if (known == nullptr && (name == "forward" || is_wrapper_name(name))) {
      call.forward = &compile;
    } else if (known != nullptr ||
               (!process.recording &&
                !broken.contains({compile.callers.begin(), compile.callers.end() - 1}))) {
      call.hooks.push_back({process_index, index});
      call.is_certain = known != nullptr;
      call.module_type = known != nullptr ? known->module_type : call.module_type;
    }
    if (!compile.breaks.empty() || compile.outcome != Outcome::kCompiled) {
      broken.insert(compile.callers);
    }
  }
  std::vector<ModuleCall> calls;
  for (auto& [callers, call] : by_callers) {
    if (call.is_certain || call.forward != nullptr) {
      calls.push_back(std::move(call));
    }
  }
  return calls;
}

void describe_module_call(const ModuleCall& call, const Context& context, Finding& finding) {
  std::vector<std::string> hooks;
  for (const CompileRef ref : call.hooks) {
    const Location hook = context.names.function(compile_at(context.run, ref));
    add_once(hooks, hook.function.view());
    add_evidence(finding, fmt::format("{} is compiled as frame {}", hook.function,
                                      to_string(compile_at(context.run, ref).id)));
  }
  const std::string forward =
      call.forward == nullptr ? "forward" : context.names.function(*call.forward).function.str();
  const std::string module = !call.module_type.empty() ? call.module_type.str()
                             : contains(forward, ".")  ? std::string(before(forward, "."))
                                                       : "the compiled module";
  const bool is_one = hooks.size() == 1;
  finding.location = context.names.function(compile_at(context.run, call.hooks.front()));
  finding.unit = "hook graph";
  finding.title =
      fmt::format("The {} {} of {} {} compiled apart from forward, as {}.",
                  is_one ? "hook" : "hooks", list_in_words(hooks), module, is_one ? "is" : "are",
                  is_one ? "a graph of its own" : "graphs of their own");
  finding.detail =
      "PyTorch logs no break for this, yet each graph has its own compile, guards and call "
      "overhead, and nothing fuses between them.";
  add_paragraph(finding.detail, call.is_certain ? ""
                                                : "A trace shows only that they are probably "
                                                  "hooks; `compilescope run` knows for certain.");
  finding.advice = {
      {"Compile a plain function that calls the module, instead of the module itself."},
      {"Move the hook's work into forward."}};
}

void find_hook_frames(const Context& context, std::vector<Finding>& findings) {
  std::map<std::string, Finding> by_id;
  for (std::uint32_t process = 0; process < context.run.processes.size(); ++process) {
    for (ModuleCall& call : module_calls(context.run.processes[process], process)) {
      // A hook without tensor operations costs no graph.
      std::erase_if(call.hooks,
                    [&](CompileRef ref) { return compile_at(context.run, ref).graphs == 0; });
      if (call.hooks.empty()) {
        continue;
      }
      const Location& first = compile_at(context.run, call.hooks.front()).function;
      const std::string id = finding_id({"hook-frames", portable_path(first.file), first.function});
      const auto [entry, is_new] = by_id.try_emplace(id, Finding{.id = id});
      if (is_new) {
        describe_module_call(call, context, entry->second);
      }
      for (const CompileRef ref : call.hooks) {
        add_share(entry->second, process);
        entry->second.charges.push_back({ref, Portion::kWhole});
      }
    }
  }
  for (auto& [id, finding] : by_id) {
    findings.push_back(std::move(finding));
  }
}

}  // namespace

extern const Rule kHookFramesRule = {
    .id = "hook-frames",
    .summary = "A compiled module's own hooks become separate graphs, with no break logged.",
    .meaning =
        "torch.compile(module) starts tracing inside the module's call, so its forward pre-hooks, "
        "its forward and its forward "
        "hooks are each compiled as a function of their own. Hooks of submodules are traced with "
        "the rest.",
    .cost =
        "It is a graph break in all but name: more compiles, more guards on each call, and no "
        "fusion across the gaps. The cost shown is the compile time of the hooks, which includes "
        "PyTorch's one-time set-up if a hook is "
        "compiled first.",
    .example =
        "model.register_forward_pre_hook(normalize)\ncompiled = torch.compile(model)  # two graphs",
    .cure =
        "Turn on torch._dynamo.config.wrap_top_frame, compile a function that calls the module, "
        "or move the hook's work into forward.",
    .find = find_hook_frames,
    .traits = {.makes_frames = true},
};

}  // namespace compilescope
