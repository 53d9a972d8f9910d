#pragma once

// Remedies that switch on a module of python/fast_restart, which the patch puts beside the script.

#include <string>
#include <string_view>
#include <vector>

#include "remedies/remedy.h"

namespace compilescope {

inline constexpr std::string_view kLastingCacheModule = "lasting_cache";

// Adds `module` with the modules that it imports, and the line that switches it on.
Change fast_restart_change(std::string_view module, std::string summary);

// The one offer of that change, unless the job has the module on already.
std::vector<Offer> offer_fast_restart(const Clues& clues, std::string_view module,
                                      std::string summary, std::string assumption = "");

// Whether the job has imported the module.
bool has_fast_restart(const JobFacts& facts, std::string_view module);

// For a setting that only later starts gain from. Empty where set() is.
std::vector<Offer> offer_for_restart(const Clues& clues, const Setting& setting,
                                     std::string_view value, const std::string& summary);

}  // namespace compilescope
