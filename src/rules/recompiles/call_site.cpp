#include "rules/recompiles/call_site.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "read/messages/frames.h"
#include "rules/naming.h"
#include "rules/recompiles/likeness.h"

namespace compilescope {
namespace {

// Whether evaluating it twice gives one object. Slices and `x.T` make a new tensor each time.
bool is_reference(const syntax::Node& node) {
  if (node.is("attribute")) {
    const std::string_view name = node.field("attribute").text();
    return name == to_lower(name) && name != "data" && is_reference(node.field("object"));
  }
  return node.is("identifier") || (node.is("subscript") && node.field("subscript").is("string") &&
                                   is_reference(node.field("value")));
}

std::string reference(const syntax::Node& node, std::string_view suffix = "") {
  return is_reference(node) ? fmt::format("{}{}", node.text(), suffix) : "";
}

bool is_assigned_compiled(const syntax::File& file, const syntax::Node& callee) {
  return std::ranges::any_of(syntax::assignments_in(file.root()), [&](const auto& assignment) {
    return assignment.target.text() == callee.text() && assignment.value.is("call") &&
           syntax::call_of(assignment.value).name == "compile";
  });
}

// Of the calls on a line, the one that is known to be compiled, or else the only one.
std::optional<syntax::Call> compiled_call(const syntax::File& file, int line,
                                          std::string_view function) {
  std::vector<syntax::Call> calls = syntax::calls_at(file, line);
  std::erase_if(calls, [](const syntax::Call& call) { return call.arguments.empty(); });
  if (calls.size() > 1) {
    std::erase_if(calls, [&](const syntax::Call& call) {
      return call.name != function && !is_assigned_compiled(file, call.callee);
    });
  }
  return calls.size() == 1 ? std::optional(calls.front()) : std::nullopt;
}

}  // namespace

// Some releases drop the innermost callers from their stacks, but never all of PyTorch's own
// frames around a module.
const Location* calling_line(const Compile& compile) {
  const std::string_view name = compile.function.function;
  const bool is_module =
      name == "forward" || (is_wrapper_name(name) && (!compile.owner_type.empty() ||
                                                      is_framework_file(compile.function.file)));
  const bool is_entry = !compile.callers.empty() && is_compile_wrapper(compile.callers.back());
  return is_module || is_entry ? innermost_user_line(compile.callers) : nullptr;
}

std::optional<CallSite> CallSite::find(const Compile& compile, const SourceFiles& sources) {
  const Location* line = calling_line(compile);
  if (line == nullptr || is_installed_file(line->file) ||
      std::any_of(compile.callers.data(), line, is_compile_wrapper)) {
    return std::nullopt;
  }
  const syntax::File* file = sources.file_for(*line);
  const auto call =
      file == nullptr ? std::nullopt : compiled_call(*file, line->line, compile.function.function);
  if (!call) {
    return std::nullopt;
  }
  // In a lambda or a comprehension, the arguments do not exist before the statement.
  const syntax::Node statement = call->node.enclosing(
      {"expression_statement", "return_statement", "block", "lambda", "list_comprehension",
       "set_comprehension", "dictionary_comprehension", "generator_expression"});
  if (!statement.kind().ends_with("_statement") ||
      syntax::statement_at(*file, statement.first_line()) != statement) {
    return std::nullopt;
  }
  CallSite site;
  site.line_ = {line->file, statement.first_line(), line->function};
  site.call_ = *call;
  if (is_dynamos_wrapper(compile.function)) {
    site.parameters_ = {{"args", "*"}, {"kwargs", "**"}};
  } else if (const syntax::File* home = sources.file_for(compile.function)) {
    const auto function = syntax::function_at(*home, compile.function.line);
    if (function && function->name == compile.function.function.view()) {
      site.parameters_ = function->parameters;
      site.bound_ = !function->class_name.empty() || !compile.owner_type.empty() ? 1 : 0;
    }
  }
  return site;
}

std::string CallSite::expression_for(std::string_view source) const {
  if (!consume(source, "L['") || contains_any(source, {"(", "__"})) {
    return "";
  }
  const auto parameter =
      std::ranges::find(parameters_, before(source, "']"), &syntax::Parameter::name);
  if (parameter == parameters_.end()) {
    return "";
  }
  std::string_view rest = after(source, "']");
  auto position = static_cast<std::size_t>(parameter - parameters_.begin());
  std::string whole;
  if (parameter->stars == "**") {
    whole = keyword(between(rest, "['", "']"));
    rest = after(rest, "']");
  } else if (parameter->stars == "*") {
    const std::optional<int> index = parse_int(between(rest, "[", "]"));
    whole = index && position + *index >= bound_ ? positional(position + *index - bound_) : "";
    rest = after(rest, "]");
  } else if (position >= bound_) {
    const bool is_passed_in_order =
        !parameter->is_keyword_only &&
        position - bound_ < static_cast<std::size_t>(std::ranges::count_if(
                                call_.arguments,
                                [](const syntax::Argument& argument) {
                                  return argument.keyword.empty() && argument.stars != "**";
                                }));
    whole = is_passed_in_order ? positional(position - bound_) : keyword(parameter->name);
  }
  return whole.empty() ? "" : whole + std::string(rest);
}

std::string CallSite::positional(std::size_t position) const {
  const std::vector<syntax::Argument>& all = call_.arguments;
  const bool is_known = position < all.size() && all[position].keyword.empty() &&
                        std::all_of(
                            all.begin(), all.begin() + position + 1,
                            [](const auto& argument) { return argument.stars.empty(); });
  return is_known ? reference(all[position].value) : "";
}

std::string CallSite::keyword(std::string_view name) const {
  const std::vector<syntax::Argument>& all = call_.arguments;
  if (const auto named = std::ranges::find(all, name, &syntax::Argument::keyword);
      named != all.end()) {
    return reference(named->value);
  }
  const auto is_unpacked = [](const syntax::Argument& argument) { return !argument.stars.empty(); };
  return std::ranges::count_if(all, is_unpacked) == 1 && all.back().stars == "**"
             ? reference(all.back().value, fmt::format("[\"{}\"]", name))
             : "";
}

}  // namespace compilescope
