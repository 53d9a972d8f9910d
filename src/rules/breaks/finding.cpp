#include "rules/breaks/finding.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/wording.h"
#include "read/messages/break_kind.h"
#include "read/messages/frames.h"
#include "rules/breaks/advice.h"

namespace compilescope {
namespace {

// For a line in a library: the last line of the user's own on the way there. PyTorch drops the
// innermost caller from some stacks, so the one with the most of the user's lines tells.
std::string way_into_library(const BreakSite& site, const Context& context) {
  const auto is_own = [](const Location& frame) {
    return !is_installed_file(frame.file) && !is_generated_method(frame);
  };
  const Location* nearest = nullptr;
  std::ptrdiff_t most = 0;
  const auto consider = [&](const Stack& stack) {
    if (const std::ptrdiff_t count = std::ranges::count_if(stack, is_own); count > most) {
      most = count;
      nearest = &*std::find_if(stack.rbegin(), stack.rend(), is_own);
    }
  };
  for (const BreakEvent& event : site.events) {
    consider(event.message->stack);
  }
  for (const CompileRef piece : site.pieces) {
    const Compile& compile = compile_at(context.run, piece);
    if (compile.function.file == site.line.file && !is_resume_name(compile.function.function)) {
      consider(compile.callers);
    }
  }
  return nearest == nullptr ? ""
                            : fmt::format("Your code reaches it from {}.", short_place(*nearest));
}

std::string merged_lines_in_words(const BreakSite& site) {
  std::vector<std::string> places;
  for (const Location& line : site.merged_lines) {
    places.push_back(short_place(line));
  }
  if (site.library.empty()) {
    return places.empty() || is_generated_method(site.merged_lines.front())
               ? ""
               : fmt::format("It is also called at {}.", list_in_words(places));
  }
  return fmt::format("Dynamo follows the call and breaks at {} there, first at {}, where {}.{}",
                     counted(std::ssize(places), "line"), places.front(),
                     break_reason_in_words(site.clearest->kind),
                     site.library_compiles.size() < 2
                         ? ""
                         : fmt::format(" It compiles the library's functions {} times.",
                                       site.library_compiles.size()));
}

// A tensor subclass runs its own Python for every operator, so a break there is in all of the
// model.
const Location* torch_function_above(const BreakSite& site) {
  const Stack& stack = site.clearest->stack;
  const auto found = std::ranges::find_if(stack, [](const Location& frame) {
    return frame.function == "__torch_function__" && !is_framework_file(frame.file);
  });
  return found == stack.end() ? nullptr : &*found;
}

std::string detail_of(const BreakSite& site, const Context& context) {
  if (!site.is_exact) {
    return "The log does not name the line, so this is the function's first.";
  }
  std::string detail = merged_lines_in_words(site);
  add_paragraph(detail, is_installed_file(site.line.file) ? way_into_library(site, context) : "");
  return detail;
}

// The function of PyTorch's own that breaks, where none of the user's code was being traced.
const Location* pytorchs_own_line(const BreakSite& site, const Context& context) {
  const Stack& stack = site.events.front().message->stack;
  const Location* own =
      own_frame(*site.events.front().message, compile_at(context.run, site.events.front().compile));
  const Location* user_line = innermost_user_line(stack);
  if (own == nullptr || user_line == nullptr || user_line >= own) {
    return nullptr;
  }
  const auto named = std::find_if(
      stack.begin() + (user_line - stack.data()) + 1, stack.end(), [](const Location& frame) {
        return !is_module_call(frame) && !is_wrapper_name(frame.function) && !is_in_dynamo(frame);
      });
  return named == stack.end() ? own : &*named;
}

}  // namespace

std::string where_it_breaks(const BreakSite& site, const Context& context) {
  if (const Location* inside = pytorchs_own_line(site, context);
      inside != nullptr && site.clearest->kind != BreakKind::kOptimizer) {
    return fmt::format("PyTorch's own {} ({})", context.names.line(*inside).function,
                       short_place(*inside));
  }
  const SharedText function = context.names.line(site.line).function;
  if (site.clearest->kind == BreakKind::kOptimizer && function == "<module>") {
    return "the optimizer";
  }
  if (!site.hook) {
    return function.empty() ? "the compiled code" : function.str();
  }
  const SharedText hook = context.names.line(site.hook->hook).function;
  return fmt::format("{}the {} {}", hook == function ? "" : function.str() + ", called by ",
                     site.hook->kind, hook);
}

Finding break_finding(const BreakSite& site, const Context& context) {
  const GraphBreak& message = *site.clearest;
  Finding finding{.id = site.id,
                  .detail = detail_of(site, context),
                  .location = context.names.line(site.line),
                  .unit = "message",
                  .advice = break_remedies(site),
                  .break_kind = message.kind,
                  .gb_id = message.gb_id.str(),
                  .former_ids = site.former_ids};
  for (const SharedText& words : {message.title, message.explanation, message.context}) {
    add_evidence(finding, words);
  }
  if (message.kind >= BreakKind::kMethodCall) {
    add_evidence(finding, useful_hint(message));
  }
  for (const BreakEvent& event : site.events) {
    add_share(finding, event.compile.process);
    // A recompile meets the break again, but it is the changed input's doing.
    const bool is_recompile = compile_at(context.run, event.compile).is_recompile;
    finding.charges.push_back(
        {event.compile, is_recompile ? Portion::kNothing : Portion::kRestarts});
    finding.gb_id = finding.gb_id.empty() && event.message->kind == message.kind
                        ? event.message->gb_id.str()
                        : finding.gb_id;
  }
  for (const CompileRef piece : site.pieces) {
    finding.charges.push_back({piece, Portion::kWhole});
  }
  for (const CompileRef compile : site.library_compiles) {
    finding.charges.push_back({compile, Portion::kWhole});
  }
  const Location* inside = pytorchs_own_line(site, context);
  if (inside != nullptr && message.kind != BreakKind::kOptimizer) {
    finding.advice = {{fmt::format(
        "Compile your own module, and put {} around the result.",
        is_in_data_parallel(*inside) ? "the data-parallel wrapper" : "PyTorch's wrapper")}};
  }
  if (const Location* handler = torch_function_above(site)) {
    add_paragraph(finding.detail,
                  fmt::format("The break is inside the __torch_function__ at {}, which PyTorch "
                              "calls for every operator.",
                              short_place(*handler)));
    finding.advice.insert(
        finding.advice.begin(),
        {"If that belongs to a tensor subclass which the model does not need, pass plain tensors "
         "to "
         "the compiled code: Tensor.as_subclass converts each input to torch.Tensor."});
  }
  if (site.hook) {
    finding.advice.push_back(
        {"Keep the hooks out of the compiled code: compile the hooked modules' forward methods "
         "instead of the whole model."});
  }
  return finding;
}

}  // namespace compilescope
