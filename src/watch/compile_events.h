#pragma once

#include <map>
#include <optional>
#include <vector>

#include "model/watch.h"
#include "rules/ranks/matching.h"
#include "rules/rule.h"

namespace compilescope {

// Where a compile's function is, or for a wrapper, which tells the user nothing, its call.
Location place_of(const Compile& compile, SharedText name);

// Describes the compiles of one report as events.
class CompileDescriber {
 public:
  // `quiet_seconds` replaces the default time after which a job without steps counts as steady.
  CompileDescriber(const Context& context, std::optional<double> quiet_seconds);

  WatchEvent describe(CompileRef ref) const;
  // Empty for a process whose steps tell when it is steady.
  std::optional<double> quiet_seconds_of(const Process& process) const;

 private:
  std::optional<bool> is_late(CompileRef ref) const;
  const Finding* explanation_of(CompileRef ref) const;

  const Report& report_;
  std::optional<double> quiet_seconds_;
  FindingsByCompile findings_;
  RankMatching matching_;
  std::map<CompileRef, const MatchedCompile*> lacking_;
};

}  // namespace compilescope
