#pragma once

// What launchers, schedulers and log collectors put in front of a line. The kinds that tell
// processes apart are recognised by their shape. All others are removed by likeness to the text
// that stood before the message's first words, so they need not be known.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace compilescope {

// Which process wrote a line, as far as the line says.
struct Origin {
  std::optional<int> rank;
  std::optional<std::int64_t> pid;  // A thread id before torch 2.5.
  // The launcher's names for the process: Slurm's task, torchrun's local rank, a host, a pod. None
  // of these is a rank.
  std::string label;

  friend bool operator==(const Origin&, const Origin&) = default;
};

// `lead` is the text before PyTorch's own prefix or words.
Origin origin_of(std::string_view lead);

// How much of the start of `line` is wrappers of unmistakable shape.
std::size_t known_wrappers_size(std::string_view line);

// How much of the start of `line` repeats `lead`, but for its numbers.
std::size_t repeated_lead_size(std::string_view line, std::string_view lead);

// Without colours and cursor movements, also where a paste has lost the escape byte. The result is
// `line` itself or lies in `storage`.
std::string_view without_colours(std::string_view line, std::string& storage);

// Takes Ray's "[repeated 3x across cluster]" off the end of `line`.
bool consume_repeat_note(std::string_view& line);

}  // namespace compilescope
