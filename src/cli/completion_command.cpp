// Each shell's script is a few lines that call `compilescope completion --line TEXT`, so the
// candidates always come from the installed program's own CommandSpecs.

#include "base/containers.h"
#include "base/error.h"
#include "base/output.h"
#include "base/strings.h"
#include "cli/commands.h"

namespace compilescope {
namespace {

constexpr std::string_view kBashScript = R"sh(_compilescope() {
  local word=${COMP_WORDS[COMP_CWORD]} line=${COMP_WORDS[*]:1:COMP_CWORD-1}
  COMPREPLY=($(compgen -W "$(compilescope completion --line " $line $word")" -- "$word"))
}
complete -o default -F _compilescope compilescope
)sh";

constexpr std::string_view kZshScript = R"sh(#compdef compilescope
_compilescope() {
  local -a candidates
  candidates=(${(f)"$(compilescope completion --line " ${words[2,CURRENT-1]} $PREFIX")"})
  compadd -a candidates || _files
}
if [[ $funcstack[1] == _compilescope ]]; then _compilescope; else compdef _compilescope compilescope; fi
)sh";

constexpr std::string_view kFishScript = R"sh(function __compilescope_candidates
    set -l words (commandline -opc)[2..]
    set -l word (commandline -ct)
    compilescope completion --line " $words $word"
end
complete -c compilescope -n 'count (__compilescope_candidates) >/dev/null' \
    -f -a '(__compilescope_candidates)'
)sh";

std::vector<std::string> candidates_in(const CommandSpec& spec, std::string_view previous,
                                       std::string_view word) {
  std::vector<std::string> found;
  for (const Option& option : spec.options) {
    const std::vector<std::string_view> names = split(option.names, ",");
    if (!option.names.starts_with('-')) {
      found.insert(found.end(), option.choices.begin(), option.choices.end());
    } else if (has(names, previous) && !std::holds_alternative<bool*>(option.target)) {
      return option.choices;
    } else if (word.starts_with('-')) {
      found.emplace_back(names.back());
    }
  }
  if (word.starts_with('-')) {
    found.emplace_back("--help");
  }
  return found;
}

// `line` holds the arguments so far; its last word is the one being typed, and may be empty.
// Where nothing is offered, the shell completes a file name.
std::vector<std::string> candidates(std::string_view line) {
  std::vector<std::string_view> words = split(trim_start(line), " ");
  const std::string_view word = words.back();
  words.pop_back();
  std::erase(words, "");
  std::vector<std::string> found;
  for (const auto& command : all_commands()) {
    const CommandSpec spec = command->spec();
    if (words.empty()) {
      found.push_back(spec.name);
    } else if (spec.name == words.front() && !has(words, "--")) {
      found = candidates_in(spec, words.back(), word);
    }
  }
  if (words.empty()) {
    found.insert(found.end(), {"--help", "--version"});
  }
  std::erase_if(found, [&](const std::string& candidate) { return !candidate.starts_with(word); });
  return found;
}

class CompletionCommand final : public Command {
 public:
  CommandSpec spec() override {
    return {
        .name = "completion",
        .summary = "Print the script that lets a shell complete commands and options",
        .options = {{.names = "SHELL",
                     .help = "The shell to print it for",
                     .target = &shell_,
                     .choices = {"bash", "zsh", "fish"}},
                    {"--line", "TEXT", "Used by the scripts: list what may complete TEXT", &line_}},
        .examples = {"eval \"$(compilescope completion bash)\"    # in ~/.bashrc",
                     "eval \"$(compilescope completion zsh)\"     # in ~/.zshrc, after compinit",
                     "compilescope completion fish | source     # in config.fish"}};
  }

  int run() override {
    if (line_) {
      for (const std::string& candidate : candidates(*line_)) {
        write_stdout(candidate + "\n");
      }
    } else if (shell_.empty()) {
      throw Error("completion needs the name of a shell", "Give bash, zsh or fish.");
    } else {
      write_stdout(shell_ == "bash" ? kBashScript : (shell_ == "zsh" ? kZshScript : kFishScript));
    }
    return kExitDone;
  }

 private:
  std::string shell_;
  std::optional<std::string> line_;
};

}  // namespace

std::unique_ptr<Command> make_completion_command() {
  return std::make_unique<CompletionCommand>();
}

}  // namespace compilescope
