#pragma once

#include <string_view>
#include <vector>

#include "experiment/samples.h"
#include "model/fix.h"

namespace compilescope {

// Whether `trial` computed what `reference` did, over the steps that both took. Each has one entry
// a process. `rerun` is a second run of the reference, which shows how much the job varies by
// itself; without it, the job is taken to repeat itself. `allowed_format` is one whose rounding the
// trial may bring in, such as "tf32".
ResultCheck compare_results(const std::vector<Results>& reference,
                            const std::vector<Results>& trial, const std::vector<Results>* rerun,
                            std::string_view allowed_format = "");

// Whether `trial` compiles functions whose outputs neither a loss nor `reference` vouches for.
bool has_new_outputs(const std::vector<Results>& reference, const std::vector<Results>& trial);

// Whether steps of the same number do the same work. A compiled function that is called twice in a
// step would cut it in two.
bool count_steps_alike(const std::vector<Results>& reference, const std::vector<Results>& trial);

}  // namespace compilescope
