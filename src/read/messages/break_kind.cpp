#include "read/messages/break_kind.h"

#include <algorithm>
#include <string>
#include <vector>

#include "base/strings.h"

namespace compilescope {
namespace {

struct Wording {
  BreakKind kind;
  std::vector<std::string_view> marks;
};

// Marks are looked for in the lower-cased title and debug context; the first row that matches wins.
const std::vector<Wording>& wordings() {
  static const std::vector<Wording> rows = {
      {BreakKind::kExplicit, {"graph_break()", "function graph_break", "qualname: graph_break"}},
      {BreakKind::kDisabledFunction, {"compiler.disable", "_dynamo.disable"}},
      {BreakKind::kDataDependentBranch,
       {"data-dependent branch", "data dependent branch", "data-dependent jump", "generic_jump",
        "dynamic control flow", "could not guard on data-dependent", "data-dependent assert"}},
      {BreakKind::kDataDependentShape,
       {"dynamic shape operator", "dynamicoutputshape", "dynamic slicing",
        "dynamic shapes: ", "data-dependent slic", "data-dependent masking"}},
      {BreakKind::kScalarRead,
       {"tensor.item", "tolist", "_local_scalar_dense", "data dependent operator",
        "datadependentoutput", "() item "}},
      {BreakKind::kPrint, {"builtin print", "builtin: print", "builtinvariable(print)"}},
      {BreakKind::kLogging,
       {"logger not supported", "logging.logger", "logging func", "module: logging",
        "warnings.warn", "qualname: warn"}},
      {BreakKind::kNumpy, {"numpy", "ndarray"}},
      {BreakKind::kGenerator, {"generator"}},
      {BreakKind::kAutograd,
       {"backward", "requires_grad", "require grad", "autograd", "register_hook", "retain_grad"}},
      {BreakKind::kBackendFailure, {"backend compiler"}},
      {BreakKind::kContextManager,
       {"context manager", "contextwrapping", "setup_with", "before_with"}},
      {BreakKind::kMutation, {"store_attr", "setattr", "mutat", "side effect"}},
      {BreakKind::kException, {"observed exception", "raised exception", "raise "}},
      {BreakKind::kExtension, {"unsupported builtin", "c extension", "pybind"}},
      {BreakKind::kBuiltin,
       {"builtin operator", "builtin: ", "builtinvariable(", "builtin function"}},
      {BreakKind::kSkippedFunction,
       {"marked as skipped", "skip function", "skipfiles", "skipped function"}},
      {BreakKind::kMethodCall, {"method call", "call_method", "function call", "call_function"}},
  };
  return rows;
}

BreakKind kind_from_words(const GraphBreak& graph_break) {
  // The title decides where it can: the context also lists arguments, which may say anything.
  const std::string_view context = before(graph_break.context, "skip reason");
  const std::string title = to_lower(before(graph_break.title, ". This function is"));
  const bool is_vague = contains_any(title, {"builtin operator", "marked as skipped", "method call",
                                             "function call", "backend compiler"});
  const std::string words = is_vague ? title + " " + to_lower(before(context, " [")) : title;
  for (const Wording& row : wordings()) {
    // Dynamo's own class names, which fill the context, mention autograd all the time.
    const std::string& text = row.kind == BreakKind::kAutograd ? title : words;
    if (std::ranges::any_of(row.marks,
                            [&](std::string_view mark) { return contains(text, mark); })) {
      const bool is_native =
          row.kind == BreakKind::kSkippedFunction && contains(graph_break.explanation, "C/C++");
      return is_native ? BreakKind::kExtension : row.kind;
    }
  }
  return title.empty() || title.starts_with("unknown fail_and_restart") ? BreakKind::kUnknown
                                                                        : BreakKind::kOther;
}

// The function of torch.distributed that the user's code called, if the break lies inside one.
std::string_view collective_in(const Stack& stack) {
  const Location* user_line = innermost_user_line(stack);
  for (const Location& frame : stack) {
    if ((user_line == nullptr || &frame > user_line) &&
        frame.file.view().ends_with("distributed_c10d.py")) {
      return frame.function;
    }
  }
  return {};
}

bool is_optimizers_own(const GraphBreak& graph_break) {
  if (graph_break.kind != BreakKind::kExplicit || graph_break.stack.empty()) {
    return graph_break.kind == BreakKind::kSkippedFunction &&
           graph_break.subject.view().starts_with("torch.optim.");
  }
  const SharedText& file = graph_break.stack.back().file;
  return base_name(file) == "optimizer.py" && is_framework_file(file);
}

std::string subject_of(const GraphBreak& graph_break) {
  const std::string_view title = graph_break.title;
  const std::string_view context = graph_break.context;
  const std::string_view explanation = graph_break.explanation;
  for (const std::string_view text : {context, title}) {
    if (const std::string_view name = between(text, "aten.", "."); !name.empty()) {
      return std::string(name == "_local_scalar_dense" ? "" : name);
    }
    if (const std::string_view name = between(text, "<function ", " at "); !name.empty()) {
      return std::string(after_last(name, "<locals>."));
    }
  }
  if (const std::string_view name = between(context, "qualname: ", ","); !name.empty()) {
    const std::string_view module = between(context, "module: ", ",");
    return module.empty() || module.starts_with('<') ? std::string(name)
                                                     : fmt::format("{}.{}", module, name);
  }
  if (const std::string_view method = between(explanation, "method `", "`"); !method.empty()) {
    const std::string_view owner = between(explanation, "of class `", "`");
    return owner.empty() || owner.starts_with('<') ? std::string(method)
                                                   : fmt::format("{}.{}", owner, method);
  }
  for (std::string_view name :
       {between(explanation, "operator `", "`"), between(title, "builtin: ", " "),
        between(title, "unsupported builtin ", ". "), between(title, "skip function ", " ")}) {
    consume(name, "None.");
    if (!name.empty()) {
      return std::string(name);
    }
  }
  return {};
}

}  // namespace

void classify_break(GraphBreak& graph_break, TextPool& pool) {
  graph_break.kind = kind_from_words(graph_break);
  graph_break.subject = pool.intern(subject_of(graph_break));
  if (is_optimizers_own(graph_break)) {
    graph_break.kind = BreakKind::kOptimizer;
  }
  const std::string_view collective = collective_in(graph_break.stack);
  if (!collective.empty() || contains_any(graph_break.subject, {"c10d", "ProcessGroup"})) {
    graph_break.kind = BreakKind::kCollective;
    graph_break.subject = collective.empty() ? graph_break.subject : pool.intern(collective);
  }
}

}  // namespace compilescope
