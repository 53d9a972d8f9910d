#include "experiment/results.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/containers.h"
#include "base/wording.h"
#include "experiment/tolerance.h"

namespace compilescope {
namespace {

// Where the job differs more than this from itself, a real change could hide in that.
constexpr double kMostNoise = 0.025;
// Training magnifies rounding, but a loss is never allowed more than this on that account.
constexpr double kMostDrift = 1.6e-2;
// A loss that has fallen to almost nothing is not held to its own size.
constexpr double kLeastShareOfFirstLoss = 0.01;
// Adam makes whole steps of gradients that are only rounding errors, as an attention key's bias
// has.
constexpr double kShareOfIdleParameters = 0.01;
// So many overflows that only the trial has, with none that it is spared, are no accident.
constexpr int kMostUnluckyOverflows = 3;
constexpr double kLastDigits = 4 * std::numeric_limits<float>::epsilon();

// Two runs of one process.
struct Pair {
  const Results& expected;
  const Results& actual;
  const Tolerance& tolerance;
  std::optional<int> parting = where_scalers_part(expected, actual, tolerance);

  bool trains_alike(int backward) const { return !parting || backward < *parting; }
  bool trains_alike_until(int step) const {
    return !parting || step <= expected.losses[*parting - 1].step;
  }
};

// How one kind of result compares. A size of 1 is what the tolerance allows.
struct Difference {
  bool is_compared = false;
  double size = 0;
  double relative = 0;  // The share of its own size by which the worst result is off.
  std::string complaint;

  // Keeps the words for the first that is beyond the tolerance, since the others follow from it.
  template <typename Describe>
  void add(double new_size, double allowed, Describe describe) {
    is_compared = true;
    if (new_size > 1 && size <= 1) {
      complaint = describe();
    }
    size = std::max(size, new_size);
    relative = std::max(relative, new_size * allowed);
  }
};

std::string complaint_about(const std::string& subject, const TensorSample& actual,
                            const TensorSample& expected, const Gap& gap) {
  if (actual.values.empty() != expected.values.empty()) {
    return subject + (actual.values.empty() ? " is None" : " is no longer None");
  }
  if (actual.shape != expected.shape || actual.values.size() != expected.values.size()) {
    return subject + " has another shape";
  }
  if (!gap.worst_value) {
    return fmt::format("{} has a mean size of {:.7g} instead of {:.7g}", subject,
                       actual.mean_size.value_or(0), expected.mean_size.value_or(0));
  }
  return fmt::format("{} {} {:.7g} instead of {:.7g}", subject,
                     actual.values.size() == 1 ? "is" : "holds", actual.values[*gap.worst_value],
                     expected.values[*gap.worst_value]);
}

void add_values(Difference& difference, const Pair& pair, const std::string& subject,
                const Samples& actual, const Samples& expected, double least_typical = 0) {
  Tolerance tolerance = pair.tolerance;
  if (!pair.expected.losses.empty() && tolerance.relative < kMostDrift) {
    tolerance.relative = std::min(kMostDrift, tolerance.relative * std::sqrt(1 + expected.step));
  }
  if (actual.tensors.size() != expected.tensors.size()) {
    difference.add(kEndless, 1, [&] { return subject + " has another number of tensors"; });
    return;
  }
  for (std::size_t i = 0; i < expected.tensors.size(); ++i) {
    const TensorSample& ours = actual.tensors[i];
    const TensorSample& theirs = expected.tensors[i];
    const Gap gap = gap_between(ours, theirs, tolerance, least_typical);
    if (gap.size > 0 || (!theirs.values.empty() && !has_nan(theirs))) {
      difference.add(gap.size, tolerance.relative,
                     [&] { return complaint_about(subject, ours, theirs, gap); });
    }
  }
}

Difference compare_losses(const Pair& pair) {
  const std::vector<Samples>& expected = pair.expected.losses;
  const std::vector<Samples>& actual = pair.actual.losses;
  Difference difference;
  if (!expected.empty() && actual.empty()) {
    difference.add(kEndless, 1, [] { return "backward() is never called"; });
  }
  const auto count = static_cast<int>(std::min(expected.size(), actual.size()));
  for (int i = 0; i < count && pair.trains_alike(i); ++i) {
    add_values(difference, pair, fmt::format("loss {}", i), actual[i], expected[i],
               kLeastShareOfFirstLoss * largest_typical_size(expected.front()));
  }
  return difference;
}

// What leads to a loss is judged by that, so a change may compile more of it, or less.
std::vector<const Samples*> final_outputs(const Results& results) {
  std::vector<const Samples*> outputs;
  for (const Samples& output : results.outputs) {
    if (results.losses.empty() || !output.has_gradient) {
      outputs.push_back(&output);
    }
  }
  return outputs;
}

std::set<std::string_view> functions_of(const std::vector<const Samples*>& outputs) {
  std::set<std::string_view> names;
  for (const Samples* output : outputs) {
    names.insert(output->function_name);
  }
  return names;
}

// Without those of functions that a change has compiled on top of all the others.
std::vector<const Samples*> outputs_like(const std::vector<const Samples*>& expected,
                                         const Results& results) {
  std::vector<const Samples*> outputs = final_outputs(results);
  const std::set<std::string_view> known = functions_of(expected);
  if (std::ranges::includes(functions_of(outputs), known)) {
    std::erase_if(outputs, [&](const Samples* one) { return !known.contains(one->function_name); });
  }
  return outputs;
}

Difference compare_outputs(const Pair& pair) {
  const std::vector<const Samples*> expected = final_outputs(pair.expected);
  const std::vector<const Samples*> actual = outputs_like(expected, pair.actual);
  Difference difference;
  for (std::size_t i = 0; i < std::min(expected.size(), actual.size()); ++i) {
    if (!pair.trains_alike_until(expected[i]->step)) {
      break;
    }
    Difference with_call = difference;
    add_values(with_call, pair, fmt::format("the output of call {}", i), *actual[i], *expected[i]);
    if (with_call.size > 1 && actual[i]->function_name != expected[i]->function_name) {
      return {};  // The change compiles other functions, whose outputs are bound to differ.
    }
    difference = with_call;
  }
  return difference;
}

// A gradient sums many terms that mostly cancel, which costs it half of its digits.
double gradient_tolerance(const Tolerance& tolerance) {
  return std::sqrt(tolerance.relative);
}

std::string name_of(const Results& results, std::size_t parameter) {
  return parameter < results.parameter_names.size() ? results.parameter_names[parameter].name
                                                    : fmt::format("parameter {}", parameter);
}

void add_gradients(Difference& difference, const Pair& pair, const Samples& actual,
                   const Samples& expected) {
  // Some gradients are zero but for rounding errors, which are as large as those of the others.
  const Tolerance tolerance{
      .relative = gradient_tolerance(pair.tolerance) * (1 + expected.step) / 2,
      .absolute = pair.tolerance.relative * largest_typical_size(expected)};
  // From the last, since a wrong gradient spreads to the parameters before it.
  for (std::size_t i = expected.tensors.size(); i-- > 0;) {
    const TensorSample& ours = actual.tensors[i];
    const TensorSample& theirs = expected.tensors[i];
    const bool is_missing = ours.values.empty() || theirs.values.empty();
    const bool has_overflow =
        !is_finite(theirs) || (!is_finite(ours) && may_scale_loss(pair.expected));
    const Gap gap = gap_between(ours, theirs, tolerance);
    if (is_missing ? gap.size > 0 : !has_overflow) {
      difference.add(gap.size, tolerance.relative, [&] {
        const std::string name = name_of(pair.expected, i);
        return complaint_about(fmt::format("at step {}, the gradient of {}", expected.step, name),
                               ours, theirs, gap);
      });
    }
  }
}

Difference compare_gradients(const Pair& pair) {
  Difference difference;
  int overflows = 0;
  bool is_ever_finite = false;
  for (const auto& [backward, expected] : pair.expected.gradients) {
    const auto actual = pair.actual.gradients.find(backward);
    if (actual == pair.actual.gradients.end()) {
      continue;
    }
    if (actual->second.tensors.size() != expected.tensors.size()) {
      difference.add(kEndless, 1, [] { return "another number of parameters is trained"; });
    } else if (pair.trains_alike(backward)) {
      add_gradients(difference, pair, actual->second, expected);
    }
    overflows += is_finite(expected) ? 1 : 0;
    is_ever_finite = is_ever_finite || is_finite(actual->second);
  }
  if (!is_ever_finite && overflows > kMostUnluckyOverflows) {
    difference.add(kEndless, 1, [] { return "the gradients are never finite"; });
  }
  return difference;
}

double distance(double a, double b) {
  if (a == b || (std::isnan(a) && std::isnan(b))) {
    return 0;
  }
  return std::isfinite(a - b) ? std::abs(a - b) : kEndless;
}

double mean_movement(const TensorSample& start, const TensorSample& end) {
  double sum = 0;
  for (std::size_t i = 0; i < start.values.size(); ++i) {
    sum += distance(start.values[i], end.values[i]);
  }
  return start.values.empty() ? 0 : sum / static_cast<double>(start.values.size());
}

bool are_alike(const Samples& a, const Samples& b) {
  return std::ranges::equal(a.tensors, b.tensors, [](const auto& left, const auto& right) {
    return left.shape == right.shape && left.values.size() == right.values.size();
  });
}

// The share of all parameters that training took elsewhere. Weights hardly change in a few steps,
// so it is their movement that is compared.
double share_astray(const Samples& start, const Samples& a, const Samples& b, double tolerance) {
  if (!are_alike(start, a) || !are_alike(start, b)) {
    return 1;
  }
  double astray = 0;
  double all = 0;
  double all_movement = 0;
  double one_sided_movement = 0;
  for (std::size_t t = 0; t < start.tensors.size(); ++t) {
    const std::vector<double>& values = a.tensors[t].values;
    const auto elements = static_cast<double>(a.tensors[t].elements);
    const double in_a = mean_movement(start.tensors[t], a.tensors[t]);
    const double in_b = mean_movement(start.tensors[t], b.tensors[t]);
    const double moved = std::max(in_a, in_b);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double allowed = tolerance * moved + kLastDigits * std::abs(values[i]);
      const double apart = distance(values[i], b.tensors[t].values[i]);
      const double weight = elements / static_cast<double>(values.size());
      astray += apart > allowed || std::isinf(apart) ? weight : 0;
    }
    all += elements;
    all_movement += moved * elements;
    one_sided_movement = std::max(one_sided_movement, std::min(in_a, in_b) == 0 ? moved : 0);
  }
  if (all == 0) {
    return 0;
  }
  // However small, a tensor that trains like the others in one run and not at all in the other has
  // lost its updates.
  return one_sided_movement > all_movement / all / 2 ? 1 : astray / all;
}

Difference compare_parameters(const Pair& pair) {
  const std::map<int, Samples>& expected = pair.expected.parameters;
  const std::map<int, Samples>& actual = pair.actual.parameters;
  const auto last = std::find_if(expected.rbegin(), expected.rend(), [&](const auto& entry) {
    return entry.first > 0 && actual.contains(entry.first) && pair.trains_alike_until(entry.first);
  });
  Difference difference;
  if (last != expected.rend() && expected.contains(0) && largest_typical_size(last->second) > 0) {
    const double tolerance = gradient_tolerance(pair.tolerance);
    const double astray =
        share_astray(expected.at(0), last->second, actual.at(last->first), 2 * tolerance);
    difference.add(astray / (tolerance + kShareOfIdleParameters), pair.tolerance.relative, [&] {
      return fmt::format("the parameters differ after {}", counted(last->first, "step"));
    });
  }
  return difference;
}

struct Subject {
  std::string_view name;
  Difference (*compare)(const Pair&);
  bool has_relative_size;
};

constexpr Subject kSubjects[] = {{"losses", compare_losses, true},
                                 {"gradients", compare_gradients, false},
                                 {"parameters", compare_parameters, false},
                                 {"outputs", compare_outputs, true}};

// The comparisons of all processes so far.
struct Agreements {
  std::vector<std::string> subjects;
  std::string complaint;
  std::string noisy_subject;
  double largest = 0;
  std::optional<int> parting_step;

  void add(const Pair& trial, const Pair& rerun) {
    for (const Subject& subject : kSubjects) {
      const Difference difference = subject.compare(trial);
      const Difference noise = subject.compare(rerun);
      if (!difference.is_compared) {
        continue;
      }
      add_once(subjects, subject.name);
      if (complaint.empty() && difference.size > std::max(1.0, kNoiseFactor * noise.size)) {
        complaint = difference.complaint;
      }
      if (noisy_subject.empty() && noise.size > 1 &&
          (subject.has_relative_size ? noise.relative > kMostNoise : noise.size > kNoiseFactor)) {
        noisy_subject = subject.name;
      }
      largest = subject.has_relative_size ? std::max(largest, difference.relative) : largest;
    }
    if (trial.parting) {
      parting_step = trial.expected.losses[*trial.parting - 1].step;
    }
  }

  ResultCheck verdict() const {
    if (!complaint.empty()) {
      return {Agreement::kDifferent, complaint};
    }
    if (subjects.empty()) {
      return {Agreement::kNotVerified, "the job gave no finite loss or compiled output to compare"};
    }
    if (!noisy_subject.empty()) {
      return {Agreement::kNotVerified,
              fmt::format("the job's own {} change from run to run, despite fixed seeds",
                          noisy_subject)};
    }
    std::string detail = fmt::format("the {} match", list_in_words(subjects));
    if (largest > 0) {
      detail += fmt::format(" (largest relative difference {:.0e})", largest);
    }
    if (parting_step) {
      detail +=
          fmt::format(" until step {}, where only one run overflows in float16", *parting_step);
    }
    const bool is_enough = !parting_step || has(subjects, "gradients");
    return {is_enough ? Agreement::kSame : Agreement::kNotVerified, detail};
  }
};

}  // namespace

bool has_new_outputs(const std::vector<Results>& reference, const std::vector<Results>& trial) {
  if (reference.empty() || trial.empty()) {
    return false;
  }
  const std::set<std::string_view> known = functions_of(final_outputs(reference.front()));
  return std::ranges::any_of(final_outputs(trial.front()), [&](const Samples* output) {
    return !output->tensors.empty() && !known.contains(output->function_name);
  });
}

bool count_steps_alike(const std::vector<Results>& reference, const std::vector<Results>& trial) {
  if (reference.empty() || trial.empty()) {
    return true;
  }
  const auto agree = [](const auto& a, const auto& b, auto step_of) {
    const auto [in_a, in_b] = std::ranges::mismatch(a, b, {}, step_of, step_of);
    return in_a == a.end() || in_b == b.end();
  };
  const std::vector<const Samples*> outputs = final_outputs(reference.front());
  return reference.front().losses.empty()
             ? agree(outputs, outputs_like(outputs, trial.front()), &Samples::step)
             : agree(reference.front().losses, trial.front().losses, &Samples::step);
}

ResultCheck compare_results(const std::vector<Results>& reference,
                            const std::vector<Results>& trial, const std::vector<Results>* rerun,
                            std::string_view allowed_format) {
  const std::vector<Results>& again = rerun != nullptr ? *rerun : reference;
  if (reference.size() != again.size()) {
    return {Agreement::kNotVerified, "the number of processes changes from run to run"};
  }
  if (!reference.empty() && reference.size() != trial.size()) {
    return {Agreement::kDifferent,
            fmt::format("{} of {} processes gave results", trial.size(), reference.size())};
  }
  Agreements agreements;
  for (std::size_t i = 0; i < reference.size(); ++i) {
    const Tolerance& tolerance =
        tolerance_for(default_tolerances(), reference[i], trial[i], allowed_format);
    agreements.add({reference[i], trial[i], tolerance}, {reference[i], again[i], tolerance});
  }
  return agreements.verdict();
}

}  // namespace compilescope
