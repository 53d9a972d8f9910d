#pragma once

// The one definition of "the same results": a value is the same as the expected one if
//
//   |value - expected| <= absolute + relative * (|expected| + typical)
//
// where `typical` is the size of the tensor's other values, and the tolerance is that of the least
// precise arithmetic that ran. Beyond that, it may be kNoiseFactor times as far off as the
// reference is by itself. The recorder's numerics/compare.py applies this to live tensors.

#include <cstddef>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "experiment/samples.h"
#include "model/tolerance.h"

namespace compilescope {

inline constexpr double kNoiseFactor = 4;
// A difference that no tolerance covers.
inline constexpr double kEndless = std::numeric_limits<double>::infinity();

// One for each format of number, the most precise first.
const std::vector<Tolerance>& default_tolerances();

// For comparing `trial` with `reference`. A trial cannot loosen it by lowering its own precision,
// other than to `allowed_format`.
const Tolerance& tolerance_for(const std::vector<Tolerance>& table, const Results& reference,
                               const Results& trial, std::string_view allowed_format = "");

// How far one sample is from another, where 1 is what the tolerance allows. Infinite for another
// shape, and for a NaN or an infinity on one side.
struct Gap {
  double size = 0;
  std::optional<std::size_t> worst_value;  // Empty if it is the tensor as a whole.
};

// `least_typical` keeps a tensor of almost nothing from being held to its own size.
Gap gap_between(const TensorSample& actual, const TensorSample& expected,
                const Tolerance& tolerance, double least_typical = 0);

double typical_size(const TensorSample& tensor);
double largest_typical_size(const Samples& samples);
bool has_nan(const TensorSample& tensor);
bool is_finite(const TensorSample& tensor);
bool is_finite(const Samples& samples);

// The first backward pass at which two runs no longer train alike because a loss scaler skipped an
// update in only one. Whether a gradient just overflows is a matter of rounding.
std::optional<int> where_scalers_part(const Results& a, const Results& b,
                                      const Tolerance& tolerance);
bool may_scale_loss(const Results& results);

}  // namespace compilescope
