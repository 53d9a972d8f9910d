#include "remedies/user_source.h"

#include <algorithm>
#include <filesystem>

#include "base/strings.h"
#include "remedies/rewriting/splices.h"

namespace compilescope {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostFiles = 64;

// Where an import might find the user's own module: relative to its file, below the script, or
// below the working folder.
std::vector<std::string> paths_of(const syntax::Import& import, const Code& importer,
                                  const Code& script) {
  std::string_view dotted = import.module;
  std::vector<fs::path> folders{fs::path(importer.path.view()).parent_path()};
  if (!consume(dotted, ".")) {
    folders.insert(folders.end(), {fs::path(script.path.view()).parent_path(), fs::path()});
  }
  while (consume(dotted, ".")) {
    folders.front() = folders.front().parent_path();
  }
  std::vector<std::string> paths;
  for (const fs::path& folder : folders) {
    const fs::path base = folder / replace_all(dotted, ".", "/");
    paths.insert(paths.end(), {base.string() + ".py", (base / import.name).string() + ".py",
                               (base / "__init__.py").string()});
  }
  return paths;
}

std::optional<Offer> offer_of_edit(const Clues& clues, const Code& code, const std::string& text,
                                   Python preamble, const std::string& summary) {
  const syntax::File& file = *code.file;
  const syntax::Node statement = rewrites::statement_of(code.node);
  if (contains(preamble.code + text, "torch.") &&
      !syntax::names_bound_at(file, statement.first_line()).contains("torch")) {
    preamble.imports.emplace_back("torch");
  }
  rewrites::Splices splices{rewrites::replacing(code.node, text)};
  if (const std::string lines(trim_end(preamble.with_imports())); !lines.empty()) {
    splices.push_back(
        rewrites::putting_before(statement, lines + (preamble.code.empty() ? "\n" : "\n\n")));
  }
  const std::optional<fs::path> path = clues.sources.locate(code.path);
  if (!path || !rewrites::can_splice(file, splices)) {
    return std::nullopt;
  }
  const rewrites::Passage passage = rewrites::passage_of(file, splices);
  Offer offer =
      paste(summary, {preamble.name, file.as_utf8(passage.after)}, Placement::kInPlaceOfLines,
            {code.path, passage.first_line}, passage.last_line);
  offer.change = {.summary = summary,
                  .edits = rewrites::edits_for(file, fs::weakly_canonical(*path), splices)};
  return offer;
}

}  // namespace

std::vector<Code> files_near(const Finding& finding, const Clues& clues) {
  if (finding.charges.empty()) {
    return {};
  }
  const Compile& compile = compile_at(clues.report.run, finding.charges.front().compile);
  Stack stack{finding.location.value_or(Location()), compile.function};
  stack.insert(stack.end(), compile.callers.rbegin(), compile.callers.rend());
  std::vector<Code> files;
  const auto add = [&](const Location& frame) {
    const bool is_own = !is_installed_file(frame.file) && !is_framework_file(frame.file);
    const syntax::File* file =
        is_own && files.size() < kMostFiles ? clues.sources.file_for(frame) : nullptr;
    // By content, since one file has many spellings.
    if (file != nullptr && std::ranges::none_of(files, [&](const Code& known) {
          return known.file->source() == file->source();
        })) {
      files.push_back({file, frame.file, file->root()});
    }
  };
  std::ranges::for_each(stack, add);
  const std::size_t on_stack = files.size();
  for (std::size_t i = 0; i < files.size(); ++i) {
    for (const syntax::Import& import : syntax::imports_in(files[i].node)) {
      for (const std::string& path : paths_of(import, files[i], files[on_stack - 1])) {
        add({path, 1});
      }
    }
  }
  return files;
}

std::vector<Code> keyword_values(const std::vector<Code>& files, std::string_view keyword) {
  std::vector<Code> values;
  for (const Code& file : files) {
    for (const syntax::Node& argument : file.node.find_all("keyword_argument")) {
      if (argument.field("name").text() == keyword) {
        values.push_back(file.at(argument.field("value")));
      }
    }
  }
  return values;
}

std::optional<Offer> rewrite(const Clues& clues, const Code& code, const Python& python,
                             const std::string& summary) {
  return offer_of_edit(clues, code, python.code, {python.name, "", python.imports}, summary);
}

std::optional<Offer> rewrite(const Clues& clues, const Code& code, const Python& definition,
                             const std::string& use, const std::string& summary) {
  return offer_of_edit(clues, code, use, definition, summary);
}

}  // namespace compilescope
