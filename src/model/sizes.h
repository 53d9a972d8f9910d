#pragma once

// The sizes with which a job called its compiled functions, and the padding that would even them.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/location.h"

namespace compilescope {

struct InputDimension {
  std::string input;  // "input_ids", "batch['mask']"
  int dimension = 0;

  friend bool operator==(const InputDimension&, const InputDimension&) = default;
};

struct SizesOfCall {
  std::vector<std::int64_t> sizes;  // One for each of `SizesSeen::dimensions`.
  std::int64_t calls = 0;
  std::int64_t visits = 0;  // Calls in a row count as one.
};

// Of one function that the job gave to torch.compile, over all its modules and processes.
struct SizesSeen {
  Location function;                       // With its qualified name.
  std::vector<InputDimension> dimensions;  // Those that vary; never empty.
  std::vector<SizesOfCall> counts;         // Each with other sizes.
};

// Dimensions that vary together, such as the lengths of tokens, mask and labels.
struct PaddedAxis {
  std::vector<InputDimension> dimensions;
  std::vector<std::int64_t> offsets;  // How much larger than the first each of them is.
  std::int64_t sizes = 0;             // How many were seen,
  std::int64_t smallest = 0;          // and their range, in the first dimension.
  std::int64_t largest = 0;
  int power = 1;  // Of the size, with which the elements grow: 2 for the side of square images.
};

struct PaddingOption {
  std::vector<std::vector<std::int64_t>> buckets;  // For each axis, in rising order.
  int versions = 0;                                // Static ones that the calls seen would need.
  double padding_share = 0;                        // Of all elements, once they are padded.
};

struct PaddingPlan {
  Location function;
  std::int64_t calls = 0;
  std::vector<PaddedAxis> axes;
  std::vector<PaddingOption> options;  // Each has more versions and less padding than the last.
  std::size_t chosen = 0;
  // The chosen option costs least over this many steps. Without them it is the knee of the curve.
  std::optional<std::int64_t> horizon_steps;
};

}  // namespace compilescope
