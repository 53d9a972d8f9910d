#include "cli/reference.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <map>

#include "base/strings.h"
#include "rules/rule.h"

namespace compilescope {
namespace {

constexpr std::string_view kReferenceOpening = R"(# Commands and flags

`compilescope --help-markdown` prints this page. `compilescope COMMAND --help` adds examples and
limits. `compilescope PATH` is short for `compilescope report PATH`.
)";
constexpr std::string_view kReferenceColumns = "\n| Argument | Meaning |\n|---|---|\n";
// An option that this many commands have is listed once, at the end.
constexpr std::size_t kFewestSharingCommands = 4;

std::string reference_row(const Option& option) {
  const std::string value = option.value_name.empty() ? "" : " " + option.value_name;
  const std::string choices =
      option.choices.empty() ? "" : fmt::format(". One of `{}`", join(option.choices, "`, `"));
  return fmt::format("| `{}{}` | {}{} |\n", option.names, value,
                     replace_all(option.help, "|", "\\|"), choices);
}

std::vector<std::string> commands_with(const std::string& row,
                                       const std::vector<CommandSpec>& specs) {
  std::vector<std::string> names;
  for (const CommandSpec& spec : specs) {
    if (std::ranges::find(spec.options, row, reference_row) != spec.options.end()) {
      names.push_back(spec.name);
    }
  }
  return names;
}

std::string reference_usage(const CommandSpec& spec) {
  std::string usage = "compilescope " + spec.name;
  for (const Option& option : spec.options) {
    if (!option.names.starts_with('-')) {
      usage += option.is_required ? " " + option.names : " [" + option.names + "]";
    }
  }
  return spec.job != nullptr ? usage + " -- COMMAND" : usage;
}

}  // namespace

std::string markdown_reference(const std::vector<CommandSpec>& specs) {
  std::string page(kReferenceOpening);
  std::map<std::vector<std::string>, std::string> shared_rows;
  for (const CommandSpec& spec : specs) {
    page += fmt::format("\n## {}\n\n`{}`\n\n{}.\n{}", spec.name, reference_usage(spec),
                        spec.summary, kReferenceColumns);
    for (const Option& option : spec.options) {
      const std::string row = reference_row(option);
      const std::vector<std::string> commands = commands_with(row, specs);
      if (commands.size() < kFewestSharingCommands) {
        page += row;
      } else if (commands.front() == spec.name) {
        shared_rows[commands] += row;
      }
    }
  }
  for (const auto& [commands, rows] : shared_rows) {
    page += fmt::format("\n## Also for {}\n{}{}", join(commands, ", "), kReferenceColumns, rows);
  }
  page += "\n## Kinds of finding\n\n| Rule | Finds |\n|---|---|\n";
  for (const Rule* rule : all_rules()) {
    page += fmt::format("| `{}` | {} |\n", rule->id, rule->summary);
  }
  return page;
}

}  // namespace compilescope
