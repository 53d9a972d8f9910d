#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace compilescope {

inline constexpr int kExitDone = 0;
inline constexpr int kExitCheckFailed = 1;
inline constexpr int kExitBadInput = 2;
inline constexpr int kExitInterrupted = 130;

struct Option {
  std::string names;       // "-o,--output", or "PATH" for a positional argument.
  std::string value_name;  // "FILE"; empty for flags and positional arguments.
  std::string help;
  // A bool makes a flag. A list makes a repeatable option, or takes the remaining arguments.
  std::variant<bool*, std::string*, std::optional<std::string>*, std::optional<int>*,
               std::optional<double>*, std::vector<std::string>*>
      target;
  std::vector<std::string> choices;
  std::optional<double> minimum;
  bool is_required = false;
};

struct CommandSpec {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  std::vector<std::string> examples;
  // Where set, the command needs `-- COMMAND…`, whose words are put here.
  std::vector<std::string>* job = nullptr;
  // Limits and methods that few users need, which only --help shows. Wrapped at 100 columns.
  std::string_view notes;
};

// Commands describe their options as data, which keeps the slow-to-compile parser in one file and
// gives shell completion the same list.
class Command {
 public:
  Command() = default;
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  virtual ~Command() = default;

  // The options point into this object, and are filled in before `run`.
  virtual CommandSpec spec() = 0;
  // Returns the exit status. Throws Error.
  virtual int run() = 0;
};

}  // namespace compilescope
