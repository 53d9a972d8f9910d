#pragma once

#include <string>
#include <string_view>

namespace compilescope {

// One line at the bottom of the terminal on standard error. While it shows, that row lies outside
// the terminal's scrolling region, so a job can write to the same terminal without passing through
// this program, and its cursor stays where it was.
class StatusLine {
 public:
  StatusLine() = default;
  ~StatusLine() { hide(); }
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;

  static bool is_possible();

  // Call it several times a second, also with the same text. An empty one takes the line away, once
  // it has stayed empty for a moment; a text that soon goes again is never shown.
  void show(std::string_view text);
  void hide();
  // Ctrl-Z takes effect at this call, or at show(), so that the terminal is put right first.
  void allow_suspension();

 private:
  void draw(std::string_view text);

  int rows_ = 0;  // Of the terminal, while the last is ours.
  int columns_ = 0;
  std::string drawn_;
  double wanted_since_ = 0;
  double last_wanted_ = 0;
};

}  // namespace compilescope
