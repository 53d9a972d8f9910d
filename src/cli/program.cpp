#include "cli/program.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <type_traits>

#include "base/error.h"
#include "base/output.h"
#include "base/strings.h"
#include "base/version.h"
#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/reference.h"

namespace compilescope {
namespace {

void declare_option(CLI::App& parser, const Option& option) {
  CLI::Option* declared = std::visit(
      [&]<typename Target>(Target* target) {
        if constexpr (std::is_same_v<Target, bool>) {
          return parser.add_flag(option.names, *target, option.help);
        } else {
          return parser.add_option(option.names, *target, option.help);
        }
      },
      option.target);
  declared->type_name(option.value_name)->required(option.is_required);
  if (option.names.starts_with('-')) {
    declared->allow_extra_args(false);
  }
  if (!option.choices.empty()) {
    declared->check(CLI::IsMember(option.choices));
  }
  if (option.minimum) {
    declared->check([minimum = *option.minimum](const std::string& text) {
      return parse_double(text) >= minimum
                 ? ""
                 : fmt::format("'{}' is not a number of at least {}", text, minimum);
    });
  }
}

std::string examples_text(const std::vector<std::string>& examples) {
  return examples.empty() ? "" : "Examples:\n  " + join(examples, "\n  ");
}

void declare_command(CLI::App& program, const CommandSpec& spec) {
  CLI::App& parser = *program.add_subcommand(spec.name, spec.summary)->group("Commands");
  for (const Option& option : spec.options) {
    declare_option(parser, option);
  }
  const std::string job_help = "The job follows two dashes: -- COMMAND [ARGUMENT...]\n\n";
  const std::string notes = spec.notes.empty() ? "" : fmt::format("\n\n{}", trim(spec.notes));
  parser.footer((spec.job != nullptr ? job_help : "") + examples_text(spec.examples) + notes);
}

// `compilescope PATH` is short for `compilescope report PATH`.
bool is_short_for_report(const std::string& first) {
  std::error_code ignored;
  return first.starts_with('-')
             ? first != "-h" && first != "--help" && first != "--version"
             : contains_any(first, {"/", "."}) || std::filesystem::exists(first, ignored);
}

// The job's words are kept from the parser, which would take its options for ours.
void take_job(std::vector<std::string>& arguments, const CommandSpec& spec) {
  const auto dashes = std::ranges::find(arguments, "--");
  if (dashes != arguments.end()) {
    spec.job->assign(dashes + 1, arguments.end());
    arguments.erase(dashes, arguments.end());
  }
  const auto asks_for_help = [](const std::string& word) {
    return word == "-h" || word == "--help";
  };
  if (spec.job->empty() && std::ranges::none_of(arguments, asks_for_help)) {
    throw Error(fmt::format("{} needs the job's command after two dashes", spec.name),
                fmt::format("For example: compilescope {} -- python train.py", spec.name));
  }
}

int dispatch(std::vector<std::string> arguments) {
  CLI::App program("Finds out why torch.compile is slow, and what to do about it.", "compilescope");
  program.set_version_flag("--version", fmt::format("compilescope {}", program_version()));
  program.footer(
      examples_text({"compilescope run -- python train.py", "compilescope report logs/"}));
  program.require_subcommand(1);

  const std::vector<std::unique_ptr<Command>> commands = all_commands();
  std::vector<CommandSpec> specs;
  std::vector<std::string> names;
  for (const auto& command : commands) {
    declare_command(program, specs.emplace_back(command->spec()));
    names.push_back(specs.back().name);
  }
  if (arguments.empty()) {
    std::fputs(program.help().c_str(), stderr);
    return kExitBadInput;
  }
  if (arguments.front() == "--help-markdown") {
    write_stdout(markdown_reference(specs));
    return kExitDone;
  }
  const auto chosen = [&] {
    return std::ranges::find(specs, arguments.front(), &CommandSpec::name);
  };
  if (chosen() == specs.end() && is_short_for_report(arguments.front())) {
    arguments.insert(arguments.begin(), "report");
  }
  const auto spec = chosen();
  if (spec == specs.end() && !arguments.front().starts_with('-')) {
    throw Error(fmt::format("'{}' is neither a command nor a file", arguments.front()),
                fmt::format("The commands are: {}.", join(names, ", ")));
  }
  if (spec != specs.end() && spec->job != nullptr) {
    take_job(arguments, *spec);
  }
  try {
    std::ranges::reverse(arguments);  // As CLI11 wants them.
    program.parse(arguments);
  } catch (const CLI::Success& help_or_version) {
    return program.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    throw Error(error.what(), fmt::format("See: compilescope {}--help",
                                          spec == specs.end() ? "" : spec->name + " "));
  }
  return commands.at(static_cast<std::size_t>(spec - specs.begin()))->run();
}

}  // namespace

int run_program(std::vector<std::string> arguments) {
  try {
    return dispatch(std::move(arguments));
  } catch (const Error& error) {
    say_error(error.what(), error.next_step());
  } catch (const std::filesystem::filesystem_error& error) {
    say_error(fmt::format("{}: {}", error.path1().string(), error.code().message()),
              "Check the path and its permissions.");
  } catch (const std::bad_alloc&) {
    say_error("out of memory", "Report on fewer logs at a time, and merge the JSON reports.");
  } catch (const std::exception& error) {
    say_error(fmt::format("internal fault: {}", error.what()),
              "This is a bug in compilescope. Please report it, with the command that you ran.");
  }
  return kExitBadInput;
}

}  // namespace compilescope
