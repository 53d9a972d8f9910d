#include "patch/script.h"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "base/error.h"
#include "base/strings.h"
#include "input/file.h"
#include "patch/edited_file.h"
#include "patch/insertion.h"
#include "remedies/python_code.h"
#include "syntax/python.h"

namespace compilescope {
namespace {

std::string encoded_for(const Script& script, std::string text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) {
    return text;
  }
  std::string encoded(2 * text.size(), '\0');
  char* in = text.data();
  char* out = encoded.data();
  std::size_t unread = text.size();
  std::size_t room = encoded.size();
  if (iconv_t converter = ::iconv_open(script.encoding.c_str(), "UTF-8");
      reinterpret_cast<std::intptr_t>(converter) != -1) {
    ::iconv(converter, &in, &unread, &out, &room);
    ::iconv_close(converter);
  }
  if (unread > 0) {
    throw Error(fmt::format("{} is in {}, which cannot hold the fix's text", script.path.string(),
                            script.encoding),
                "Save it as UTF-8.");
  }
  return encoded.substr(0, encoded.size() - room);
}

std::string import_lines(const Script& script, const AddedModule& module) {
  // The same file may be started by its path today, and with -m tomorrow.
  const bool may_be_in_package =
      script.is_in_package || std::filesystem::exists(script.path.parent_path() / "__init__.py");
  return python_comment(module.purpose) +
         fmt::format(fmt::runtime(may_be_in_package ? "if __package__:\n"
                                                      "    from . import {0}  # noqa: F401\n"
                                                      "else:\n"
                                                      "    import {0}  # noqa: F401\n"
                                                    : "import {0}  # noqa: F401\n"),
                     module.import_name());
}

}  // namespace

std::string_view AddedModule::import_name() const {
  return !contains(name, "/") || name.ends_with("/__init__") ? before(name, "/") : "";
}

bool imports_module(std::string source, std::string_view name) {
  const syntax::File file(std::move(source));
  return std::ranges::any_of(syntax::imports_in(file.root()), [&](const syntax::Import& import) {
    return import.module == name || import.name == name;
  });
}

std::vector<SourceEdit> script_edits(const Script& script, const std::vector<AddedModule>& modules,
                                     const std::string& code) {
  const std::string source = read_file(script.path);
  std::string imports;
  for (const AddedModule& module : modules) {
    if (!module.import_name().empty() && !imports_module(source, module.import_name())) {
      imports += import_lines(script, module);
    }
  }
  std::vector<Insertion> insertions;
  if (!imports.empty()) {
    insertions.push_back(plan_first_insertion(source, encoded_for(script, imports)));
  }
  if (!code.empty()) {
    Insertion next = plan_insertion(source, encoded_for(script, code), script.first_compile_line);
    if (!insertions.empty() && next.after_line <= insertions.back().after_line) {
      insertions.back().text += next.text;
    } else {
      insertions.push_back(std::move(next));
    }
  }
  std::vector<SourceEdit> edits;
  edits.reserve(insertions.size());
  for (const Insertion& insertion : insertions) {
    edits.push_back(edit_between(script.path, source, with_insertion(source, insertion)));
  }
  return edits;
}

}  // namespace compilescope
