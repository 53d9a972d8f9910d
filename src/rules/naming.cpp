#include "rules/naming.h"

#include <fmt/format.h>
#include <algorithm>

#include "base/python_text.h"
#include "base/strings.h"
#include "model/recording.h"

namespace compilescope {
namespace {

// Replaces each `<opening>name']` by what `spell(name)` gives.
template <typename Spell>
std::string respell_keys(std::string_view text, std::string_view opening, Spell spell) {
  std::string out;
  for (std::size_t at = text.find(opening); at != std::string_view::npos; at = text.find(opening)) {
    const std::string_view key = before(text.substr(at + opening.size()), "']");
    const bool is_inside_name =
        is_name_char(opening.front()) && at > 0 && is_name_char(text[at - 1]);
    const std::size_t end = std::min(text.size(), at + opening.size() + key.size() + 2);
    out.append(text.substr(0, at))
        .append(is_inside_name ? std::string(text.substr(at, end - at)) : spell(key));
    text.remove_prefix(end);
  }
  return out.append(text);
}

std::string spell_variable(std::string_view name) {
  return consume(name, "__import_") ? replace_all(name, "_dot_", ".") : std::string(name);
}

std::string spell_attribute(std::string_view name) {
  return parse_int(name) ? fmt::format("[{}]", name) : fmt::format(".{}", name);
}

}  // namespace

bool is_wrapper_name(std::string_view name) {
  const auto is_wrapping_word = [](std::string_view word) {
    return word == "wrap" || word == "wrapper" || word == "wrapped" || word.starts_with("decorat");
  };
  return std::ranges::any_of(split(name, "_"), is_wrapping_word) || name == "inner" ||
         name == "_fn" || name == "new_forward";
}

std::string variable_name(std::string_view source) {
  // Dynamo packs the variables of a broken frame, and of its callers, into lists of its own.
  if (contains_any(source, {"['__resume_frame_values']", "['__nested_frame_values']",
                            "['__nested_resume_fns']"})) {
    return "a value that crosses a break";
  }
  std::string name =
      respell_keys(respell_keys(source, "L['", spell_variable), "G['", spell_variable);
  // A decorator's wrapper receives what the user passed by keyword.
  if (name.starts_with("kwargs['")) {
    name = respell_keys(name, "kwargs['", spell_variable);
  }
  for (const std::string_view table :
       {"._modules['", "._parameters['", "._buffers['", ".__dict__['", ".__dict__)['"}) {
    name = respell_keys(name, table, spell_attribute);
  }
  // A class attribute, reached as dict(type(x).__dict__)['name'].
  if (std::string_view rest = name; consume(rest, "dict(type(")) {
    name = fmt::format("{}{}", before(rest, ")"), after(rest, ")"));
  }
  for (const std::string_view plumbing :
       {"._orig_mod", ".__wrapped__", ".__func__", ".__code__", "._checkpoint_wrapped_module"}) {
    name = replace_all(name, plumbing, "");
  }
  if (contains(name, ".__closure__[")) {
    return fmt::format("{}'s captured variable{}", before(name, ".__closure__["),
                       after_last(name, "cell_contents"));
  }
  return name;
}

FunctionNames::FunctionNames(const Run& run, const SourceFiles& sources) : sources_(sources) {
  const auto home = [&](const Location& head) -> SharedText& {
    return homes_[{head.file, head.function}][head.line];
  };
  for (const Process& process : run.processes) {
    for (const Compile& compile : process.compiles) {
      const Location& head = compile.function;
      if (is_resume_name(head.function)) {
        continue;
      }
      SharedText& name = home(head);
      if (name.empty() && !compile.owner_type.empty() && !is_wrapper_name(head.function)) {
        name = fmt::format("{}.{}", compile.owner_type, head.function);
      }
    }
  }
  for (const Process& process : run.processes) {
    for (std::size_t i = 0; process.recording && i < process.recording->functions.size(); ++i) {
      const KnownFunction& known = process.recording->functions[i];
      if (!is_resume_name(known.function.function) && !known.qualified_name.empty()) {
        home(known.function) = after_last(known.qualified_name, "<locals>.");
      }
    }
  }
}

const FunctionNames::Homes::value_type* FunctionNames::home_of(const Location& location) const {
  const auto homes = homes_.find({location.file, written_name(location.function)});
  if (homes == homes_.end()) {
    return nullptr;
  }
  const auto next = homes->second.upper_bound(location.line);
  return next == homes->second.begin() ? nullptr : &*std::prev(next);
}

Location FunctionNames::line(const Location& location) const {
  auto [entry, is_new] = names_.try_emplace(location);
  SharedText& name = entry->second;
  if (is_new) {
    const auto* home = home_of(location);
    name = sources_.qualified_name(location).value_or(home != nullptr ? home->second.str() : "");
    name = name.empty() ? SharedText(written_name(location.function)) : name;
  }
  return {location.file, location.line, name, location.code};
}

Location FunctionNames::function(const Compile& compile) const {
  Location head = line(compile.function);
  if (const auto* home = home_of(compile.function)) {
    head.line = home->first;
  }
  if (compile.id.autograd && head.file.view().starts_with("<eval_with_key>")) {
    head.function = "compiled autograd's graph";
  } else if (!compile.owner_type.empty() &&
             is_wrapper_name(written_name(compile.function.function))) {
    head.function = fmt::format("{}.forward", compile.owner_type);
  } else if (head.function.empty()) {
    head.function = compile.id.frame ? fmt::format("frame {}", *compile.id.frame) : "a function";
  }
  return head;
}

}  // namespace compilescope
