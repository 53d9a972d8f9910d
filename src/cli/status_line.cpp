#include "cli/status_line.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>

#include "base/clocks.h"
#include "base/environment.h"
#include "base/utf8.h"
#include "job/system.h"

namespace compilescope {
namespace {

constexpr double kShowAfterSeconds = 0.5;
constexpr double kLingerSeconds = 0.5;
constexpr int kFewestRows = 10;
constexpr int kFewestColumns = 20;

// Makes sure of four rows below the cursor, whose column stays: ours, and those of nested progress
// bars, which the cursor rests above.
constexpr std::string_view kMakeRoom = "\033D\033D\033D\033D\033[4A";
constexpr std::string_view kSaveCursor = "\0337";
constexpr std::string_view kRestoreCursor = "\0338";

// Ctrl-Z must not leave the shell a terminal with a row missing, so it waits until that is back.
void defer_suspension(bool defers) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTSTP);
  ::pthread_sigmask(defers ? SIG_BLOCK : SIG_UNBLOCK, &signals, nullptr);
}

bool is_suspension_pending() {
  sigset_t signals;
  return ::sigpending(&signals) == 0 && sigismember(&signals, SIGTSTP) == 1;
}

// A pager, an editor or a prompt reads single keys, and may use the whole screen.
bool is_terminal_free() {
  termios modes{};
  return ::tcgetpgrp(STDERR_FILENO) == ::getpgrp() && ::tcgetattr(STDERR_FILENO, &modes) == 0 &&
         (modes.c_lflag & static_cast<tcflag_t>(ICANON)) != 0;
}

}  // namespace

bool StatusLine::is_possible() {
  const std::string_view kind = environment_value("TERM");
  return ::isatty(STDERR_FILENO) != 0 && !kind.empty() && kind != "dumb";
}

void StatusLine::show(std::string_view text) {
  const double now = monotonic_seconds();
  const bool has_lapsed = now - last_wanted_ > kLingerSeconds;
  if (!text.empty()) {
    wanted_since_ = has_lapsed && rows_ == 0 ? now : wanted_since_;
    last_wanted_ = now;
  }
  if (text.empty() ? has_lapsed : !is_terminal_free()) {
    hide();
  } else if (!text.empty() && now - wanted_since_ >= kShowAfterSeconds) {
    draw(text);
  }
  allow_suspension();
}

void StatusLine::allow_suspension() {
  if (rows_ > 0 && is_suspension_pending()) {
    hide();
  }
}

void StatusLine::draw(std::string_view text) {
  winsize size{};
  ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  if (size.ws_row != rows_ || size.ws_col != columns_) {
    hide();
  }
  if (size.ws_row < kFewestRows || size.ws_col < kFewestColumns || text == drawn_) {
    return;
  }
  std::string codes;
  if (rows_ == 0) {
    defer_suspension(true);
    rows_ = size.ws_row;
    columns_ = size.ws_col;
    codes = fmt::format("{}{}\033[1;{}r{}", kMakeRoom, kSaveCursor, rows_ - 1, kRestoreCursor);
  }
  drawn_ = text;
  // One write, which the terminal's driver does not mix with the job's.
  write_all(STDERR_FILENO,
            fmt::format("{}{}\033[{};1H\033[0m\033[2K\033[7m{}{}", codes, kSaveCursor, rows_,
                        shorten(printable(text), static_cast<std::size_t>(columns_) - 1),
                        kRestoreCursor));
}

void StatusLine::hide() {
  if (rows_ == 0) {
    return;
  }
  winsize size{};
  ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  // After a resize the line may lie anywhere below the cursor.
  const std::string erase = size.ws_row == rows_ && size.ws_col == columns_
                                ? fmt::format("\033[{};1H\033[0m\033[2K", rows_)
                                : fmt::format("{}\033[0m\033[B\r\033[J", kRestoreCursor);
  write_all(STDERR_FILENO, fmt::format("{}\033[r{}{}", kSaveCursor, erase, kRestoreCursor));
  rows_ = 0;
  drawn_.clear();
  defer_suspension(false);
}

}  // namespace compilescope
