#include "patch/patch.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/containers.h"
#include "base/error.h"
#include "base/output.h"
#include "base/strings.h"
#include "input/file.h"
#include "job/system.h"
#include "remedies/python_code.h"

namespace compilescope {
namespace {

namespace fs = std::filesystem;

std::optional<std::string> text_of(const fs::path& path) {
  return fs::exists(path) ? std::optional(read_file(path)) : std::nullopt;
}

// A change without code has only its edits in which to state what it assumes.
std::vector<SourceEdit> edits_with_assumption(const Change& change) {
  std::vector<SourceEdit> edits = change.edits;
  if (change.code.empty() && !edits.empty()) {
    // An insertion may be an import that other changes make too, and so must stay as it is.
    SourceEdit& edit = *std::ranges::max_element(edits, {}, &SourceEdit::line_count);
    std::string comment =
        assumption_comment(change, edit.text.substr(0, edit.text.find_first_not_of(" \t")));
    // ASCII suits a file of any encoding.
    std::ranges::replace_if(comment, [](unsigned char byte) { return byte >= 0x80; }, '?');
    edit.text.insert(0, contains(edit.text, "\r\n") ? replace_all(comment, "\n", "\r\n") : comment);
  }
  return edits;
}

fs::path module_file(const fs::path& folder, std::string_view name) {
  return folder / fmt::format("{}.py", name);
}

// What the job makes of its libraries once `edits` are made to the user's files.
LibraryEdits library_edits_in_force(const std::vector<Script>& scripts,
                                    const std::map<fs::path, std::vector<SourceEdit>>& edits) {
  const auto edited_text = [&](const fs::path& path) {
    const auto own = edits.find(path);
    return own == edits.end() ? text_of(path) : EditedFile(text_of(path), own->second).after();
  };
  for (const Script& script : scripts) {
    const auto text = edited_text(module_file(script.path.parent_path(), LibraryEdits::kModule));
    if (text && imports_module(edited_text(script.path).value_or(""), LibraryEdits::kModule)) {
      return LibraryEdits(*text);
    }
  }
  return {};
}

std::vector<AddedModule> modules_of(const std::vector<Change>& changes,
                                    const LibraryEdits& libraries) {
  std::vector<AddedModule> modules;
  if (libraries.has_additions()) {
    modules.push_back({std::string(LibraryEdits::kModule), libraries.module_text(),
                       "Edits libraries in memory as they are imported, so it comes first."});
  }
  for (const Change& change : changes) {
    for (const auto& [name, text] : change.modules) {
      if (std::ranges::count(modules, name, &AddedModule::name) == 0) {
        modules.push_back({name, text, change.summary});
      }
    }
  }
  return modules;
}

// For a job without a script, whose sys.path may lack every folder of the user's.
std::string imports_from(const fs::path& folder, const std::vector<AddedModule>& modules) {
  std::string code =
      fmt::format("import sys\n\nsys.path.append({})\n", python_string(folder.native()));
  for (const AddedModule& module : modules) {
    if (!module.import_name().empty()) {
      code += fmt::format("import {}\n", module.import_name());
    }
  }
  return code;
}

// The variables that do all that the changes' code does; empty if some code has none.
std::map<std::string, std::string> environment_of(const std::vector<Change>& changes) {
  std::map<std::string, std::string> environment;
  for (const Change& change : changes) {
    if (change.environment.empty() && !change.code.empty()) {
      return {};
    }
    environment.insert(change.environment.begin(), change.environment.end());
  }
  return environment;
}

}  // namespace

Patch::Patch(const std::vector<Change>& changes, const std::vector<Script>& scripts) {
  Edits edits;
  std::vector<std::tuple<InstalledFile, SourceEdit, std::string_view>> library_edits;
  std::vector<Change> with_code;
  for (const Change& change : changes) {
    for (const SourceEdit& edit : edits_with_assumption(change)) {
      if (const auto installed = as_installed(edit.file)) {
        library_edits.emplace_back(*installed, edit, change.summary);
      } else {
        add_once(edits[without_links(edit.file)], edit);
      }
    }
    if (!change.code.empty()) {
      with_code.push_back(change);
    }
  }
  libraries_ = library_edits_in_force(scripts, edits);
  for (const auto& [file, edit, reason] : library_edits) {
    libraries_.add(file, edit, reason);
  }
  const std::vector<AddedModule> modules = modules_of(changes, libraries_);
  code_ = cure_text(with_code);
  if (modules.empty()) {
    environment_ = environment_of(changes);
  } else if (scripts.empty()) {
    place(modules, fs::current_path(), edits);
    code_.insert(0, imports_from(fs::current_path(), modules));
  }
  if (scripts.empty()) {
    unplaced_code_ = code_;
  } else if (!code_.empty() || !modules.empty()) {
    script_ = scripts.front().path;
    for (const Script& script : scripts) {
      place(modules, script.path.parent_path(), edits);
      for (SourceEdit& edit : script_edits(script, modules, code_)) {
        edits[script.path].push_back(std::move(edit));
      }
    }
  }
  for (auto& [path, own] : edits) {
    files_.emplace(path, EditedFile(text_of(path), std::move(own)));
  }
}

void Patch::place(const std::vector<AddedModule>& modules, const fs::path& folder, Edits& edits) {
  for (const AddedModule& module : modules) {
    const fs::path path = module_file(folder, module.name);
    const std::optional<std::string> text = text_of(path);
    const std::string_view top = before(module.name, "/");
    if ((top == module.name ? fs::is_directory(folder / top)
                            : fs::exists(module_file(folder, top))) ||
        (text && trim(before(*text, "\n")) != before(module.text, "\n"))) {
      throw Error(fmt::format("{} has a module called {} already", folder.string(), top),
                  "Give yours another name.");
    }
    if (text != module.text) {
      edits[path] = {edit_between(path, text.value_or(""), module.text)};
      modules_.insert(path);
    }
  }
}

std::map<fs::path, std::optional<std::string>> Patch::contents() const {
  std::map<fs::path, std::optional<std::string>> contents;
  for (const auto& [path, file] : files_) {
    contents.emplace(path, file.after());
  }
  return contents;
}

const EditedFile* Patch::find(std::string_view file) const {
  if (!files_.empty()) {
    if (const auto found = files_.find(without_links(file)); found != files_.end()) {
      return &found->second;
    }
  }
  return libraries_.find(file);
}

PatchRecord Patch::write(const fs::path& diff_file) const {
  PatchRecord record{
      .lines = code_, .has_unplaced_lines = !unplaced_code_.empty(), .environment = environment_};
  if (files_.empty()) {
    return record;
  }
  // git and patch refuse a path that leads out of the folder where they run.
  const auto holds_all = [&](const fs::path& folder) {
    return std::ranges::all_of(
        files_, [&](const auto& file) { return is_within(file.first.native(), folder.native()); });
  };
  fs::path base = fs::current_path();
  if (!holds_all(base)) {
    for (base = files_.begin()->first.parent_path(); !holds_all(base) || !fs::exists(base);) {
      base = base.parent_path();
    }
    record.directory = base.string();
  }
  std::string diff;
  for (const auto& [path, file] : files_) {
    const std::string& name = record.files.emplace_back(path.lexically_relative(base));
    const std::string own = file.unified_diff(name);
    diff += own;
    if (!modules_.contains(path)) {
      record.diff += own;
      continue;
    }
    record.modules.push_back(name);
    if (path.stem() == LibraryEdits::kModule) {
      record.library_module = name;
    }
  }
  record.script =
      script_.empty() ? record.files.front() : script_.lexically_relative(base).string();
  record.file = diff_file.string();
  write_file(diff_file, diff);
  if (libraries_.has_additions()) {
    write_upstream(diff_file.parent_path() / "upstream.patch", record);
  }
  return record;
}

void Patch::write_upstream(const fs::path& diff_file, PatchRecord& record) const {
  for (const auto& [name, file] : libraries_.edited_files()) {
    record.library_files.push_back(name);
    record.upstream_diff += file->unified_diff(name);
  }
  record.upstream_file = diff_file.string();
  write_file(diff_file, record.upstream_diff);
}

void Patch::apply() const {
  for (const auto& [path, file] : files_) {
    if (text_of(path) != file.before()) {
      throw Error(fmt::format("{} has changed since the patch was made", path.string()),
                  "Apply the patch by hand.");
    }
  }
  for (const auto& [path, file] : files_) {
    if (!file.after()) {
      fs::remove(path);
    } else if (!file.before()) {
      fs::create_directories(path.parent_path());
      write_file(path, *file.after());
    } else {
      const fs::perms permissions = fs::status(path).permissions();
      write_file(path, *file.after());
      fs::permissions(path, permissions);
    }
  }
}

}  // namespace compilescope
