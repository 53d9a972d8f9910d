#pragma once

// A tuning is a remedy for a slow step: one file, tunings/NAME.cpp. It reads the survey of a steady
// step, and promises the share of that step which it might save. That is a guess, and decides only
// whether it is tried and when.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "remedies/remedy.h"

namespace compilescope::tunings {

using Tuner = std::vector<Change> (*)(const StepFacts&, const Clues&);

// Leaves out the changes that promise too little to be measured.
Remedy tuning(std::string_view id, Tuner tuner, Round round = Round::kTuning);

// Lines for the top of the script.
Change lines_at_top(const std::string& summary, const Python& code, double promise);

// Switches on one of Inductor's settings, such as "triton.cudagraphs". Empty if the job has another
// backend, lacks the setting, or has decided on it.
std::vector<Change> inductor_setting(const StepFacts& step, const Clues& clues,
                                     std::string_view name, const std::string& summary,
                                     double promise);

// The share of the step in which the host works and a GPU does not. On a CPU, all of it.
double host_share(const StepFacts& step);

std::vector<Remedy> entries();  // Generated: see cmake/Registry.cmake.

}  // namespace compilescope::tunings
