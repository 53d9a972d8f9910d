#include "experiment/tolerance.h"

#include <algorithm>
#include <cmath>

#include "base/containers.h"

namespace compilescope {
namespace {

// Attention masks hold this or less, which says nothing of the size of the other values.
constexpr double kLargestMask = -1e4;

double gap_of(double value, double expected, double typical, const Tolerance& tolerance) {
  if (value == expected) {
    return 0;
  }
  const double size = std::abs(value - expected) /
                      (tolerance.absolute + tolerance.relative * (std::abs(expected) + typical));
  return std::isnan(size) ? kEndless : size;
}

// Whether `a` is `b` doubled or halved, once or more.
bool is_rescaled(const Samples& a, const Samples& b, const Tolerance& tolerance) {
  if (a.tensors.empty() || b.tensors.empty()) {
    return false;
  }
  const double ratio = typical_size(a.tensors.front()) / typical_size(b.tensors.front());
  const double doublings = std::round(std::log2(ratio));
  return doublings != 0 &&
         std::abs(ratio / std::exp2(doublings) - 1) <= kNoiseFactor * tolerance.relative;
}

std::optional<bool> overflows_at(const Results& results, int backward) {
  const auto found = results.gradients.find(backward);
  return found == results.gradients.end() ? std::nullopt : std::optional(!is_finite(found->second));
}

}  // namespace

const std::vector<Tolerance>& default_tolerances() {
  static const std::vector<Tolerance> kTable = {
      {"float64", 1e-7, 1e-10}, {"float32", 1e-4, 1e-6},    {"tf32", 2e-3, 1e-5},
      {"float16", 2e-3, 1e-5},  {"bfloat16", 1.6e-2, 1e-5}, {"float8", 0.125, 1e-3}};
  return kTable;
}

const Tolerance& tolerance_for(const std::vector<Tolerance>& table, const Results& reference,
                               const Results& trial, std::string_view allowed_format) {
  // Operators are seen best in graphs, so the trial may have seen what ran in both.
  const bool shares_settings = reference.precision_settings == trial.precision_settings;
  const auto has_run = [&](const Tolerance& row) {
    const bool is_shared = row.dtype == allowed_format ||
                           (shares_settings && (row.dtype == "tf32" || !reference.has_graphs));
    return has(reference.formats, row.dtype) || (is_shared && has(trial.formats, row.dtype));
  };
  const auto coarsest = std::find_if(table.rbegin(), table.rend(), has_run);
  return coarsest != table.rend() ? *coarsest
                                  : *std::ranges::find(table, "float32", &Tolerance::dtype);
}

Gap gap_between(const TensorSample& actual, const TensorSample& expected,
                const Tolerance& tolerance, double least_typical) {
  if (actual.values.empty() != expected.values.empty()) {
    // A compiled graph gives a gradient of zeros where eager gives None.
    const TensorSample& given = actual.values.empty() ? expected : actual;
    return {given.mean_size.value_or(typical_size(given)) == 0 ? 0 : kEndless};
  }
  if (actual.shape != expected.shape || actual.values.size() != expected.values.size()) {
    return {kEndless};
  }
  // Where both have NaNs, it means nothing that they have spread to different places.
  if (has_nan(actual) && has_nan(expected)) {
    return {};
  }
  const double typical = std::max(typical_size(expected), least_typical);
  Gap gap;
  for (std::size_t i = 0; i < actual.values.size(); ++i) {
    const double size = gap_of(actual.values[i], expected.values[i], typical, tolerance);
    gap = size > gap.size ? Gap{size, i} : gap;
  }
  if (actual.mean_size && expected.mean_size) {
    const double size = gap_of(*actual.mean_size, *expected.mean_size, typical, tolerance);
    gap = size > gap.size ? Gap{size} : gap;
  }
  return gap;
}

double typical_size(const TensorSample& tensor) {
  double largest = 0;
  for (const double value : tensor.values) {
    if (std::isfinite(value) && (value > kLargestMask || tensor.values.size() == 1)) {
      largest = std::max(largest, std::abs(value));
    }
  }
  return largest;
}

double largest_typical_size(const Samples& samples) {
  double largest = 0;
  for (const TensorSample& tensor : samples.tensors) {
    largest = std::max(largest, typical_size(tensor));
  }
  return largest;
}

bool has_nan(const TensorSample& tensor) {
  return std::isnan(tensor.mean_size.value_or(0)) ||
         std::ranges::any_of(tensor.values, [](double value) { return std::isnan(value); });
}

bool is_finite(const TensorSample& tensor) {
  return std::isfinite(tensor.mean_size.value_or(0)) &&
         std::ranges::all_of(tensor.values, [](double value) { return std::isfinite(value); });
}

bool is_finite(const Samples& samples) {
  return std::ranges::all_of(samples.tensors,
                             [](const TensorSample& tensor) { return is_finite(tensor); });
}

bool may_scale_loss(const Results& results) {
  return has(results.formats, "float16");
}

std::optional<int> where_scalers_part(const Results& a, const Results& b,
                                      const Tolerance& tolerance) {
  const auto count = static_cast<int>(std::min(a.losses.size(), b.losses.size()));
  for (int backward = 1; backward < count && may_scale_loss(a); ++backward) {
    const std::optional<bool> in_a = overflows_at(a, backward - 1);
    const std::optional<bool> in_b = overflows_at(b, backward - 1);
    if (in_a && in_b ? *in_a != *in_b
                     : is_rescaled(a.losses[backward], b.losses[backward], tolerance)) {
      return backward;
    }
  }
  return std::nullopt;
}

}  // namespace compilescope
