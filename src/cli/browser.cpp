#include "cli/browser.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <unistd.h>

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "base/environment.h"
#include "base/strings.h"
#include "cli/messages.h"

extern char** environ;  // NOLINT(readability-redundant-declaration): macOS declares it nowhere.

namespace compilescope {
namespace {

// Its streams go nowhere, so that it neither mixes into our output nor holds a pipe open.
bool start(std::string program, std::string argument) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
  }
  const std::array<char*, 3> words = {program.data(), argument.data(), nullptr};
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, program.c_str(), &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return error == 0;
}

std::vector<std::string_view> openers() {
  if (!environment_value("BROWSER").empty()) {
    return split(environment_value("BROWSER"), ":");
  }
#ifdef __APPLE__
  return {"open"};
#else
  // Without a display, xdg-open would look for a text browser.
  const bool has_display =
      !environment_value("DISPLAY").empty() || !environment_value("WAYLAND_DISPLAY").empty();
  return {"wslview", has_display ? "xdg-open" : ""};
#endif
}

}  // namespace

void open_in_browser(const std::filesystem::path& file) {
  const std::string path = std::filesystem::absolute(file).string();
  for (const std::string_view opener : openers()) {
    if (!opener.empty() && start(std::string(opener), path)) {
      return;
    }
  }
  warn(fmt::format("found no browser here: set BROWSER, or copy {} to a machine with one", path));
}

}  // namespace compilescope
