#pragma once

// The lists of a RankRuntime, each costliest first.

#include <optional>
#include <vector>

#include "rules/runtime/costs.h"

namespace compilescope {

std::vector<FunctionCost> function_costs(const ProfileView& view);
std::vector<EagerGap> eager_gaps(const ProfileView& view);
std::vector<SplitFunction> split_functions(const ProfileView& view);
std::vector<OperatorCost> hook_costs(const ProfileView& view);
std::vector<OperatorCost> operator_costs(const ProfileView& view, bool in_graphs);
std::optional<SubclassCost> subclass_cost(const ProfileView& view);

}  // namespace compilescope
