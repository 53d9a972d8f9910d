#pragma once

// Each remedy is one function, which gives its cures where it applies and nothing elsewhere. It
// asks the job's PyTorch which settings it has, rather than going by version numbers.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/fix.h"
#include "trial/trial_run.h"

namespace compilescope {

// In the order of the search. Cures for breaks come first, since they change which functions are
// compiled, and with that the names and the need of the others.
enum class Stage : std::uint8_t {
  kWholeGraphs,
  kFewerVersions,
  kBroadSettings,
  kBlocks,
  kExclusion,
  kLimit,
};

// A run whose trouble is to be cured, and the cures that it already had.
struct Situation {
  const TrialRun& run;
  const std::vector<Cure>& cures;

  const JobFacts& facts() const { return run.observation.facts; }
  // The value of a setting such as "torch._dynamo.config.specialize_int", if PyTorch has it.
  std::optional<std::string> setting(const std::string& name) const;
  bool has_break(BreakKind kind) const;
  // The differences behind all recompiles, except those in parameters.
  std::vector<const Change*> changes(GuardKind kind) const;
};

// A cure takes the place of an earlier one with its id.
std::vector<Cure> propose(Stage stage, const Situation& situation);

// settings.cpp
std::vector<Cure> capture_values(const Situation& situation);
std::vector<Cure> defer_logging(const Situation& situation);
std::vector<Cure> compile_top_hooks(const Situation& situation);
std::vector<Cure> resume_nested_breaks(const Situation& situation);
std::vector<Cure> unspecialize_numbers(const Situation& situation);
std::vector<Cure> raise_limit(const Situation& situation);
// dynamic.cpp
std::vector<Cure> make_dynamic(const Situation& situation);
std::vector<Cure> make_unbacked(const Situation& situation);
// wrappers.cpp
std::vector<Cure> require_grad(const Situation& situation);
std::vector<Cure> mark_arguments_dynamic(const Situation& situation);
std::vector<Cure> compile_blocks(const Situation& situation);
std::vector<Cure> exclude_function(const Situation& situation);

// Sets a flag of torch._dynamo.config, unless PyTorch lacks it or it has that value already.
// `cure` needs no code.
std::vector<Cure> set_flag(const Situation& situation, std::string_view flag, bool value,
                           Cure cure);

}  // namespace compilescope
