#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/containers.h"
#include "base/strings.h"
#include "base/utf8.h"
#include "base/wording.h"
#include "read/messages/cache_bypass.h"
#include "rules/caches/misses.h"
#include "rules/caches/outcome.h"
#include "rules/rule.h"

namespace compilescope {
namespace {

constexpr std::size_t kLongestReason = 140;

// A cold cache has hits too, for graphs that this very run has just compiled.
bool was_cache_warm(const Run& run) {
  std::set<SharedText> missed;
  std::vector<SharedText> hits;
  for (const Process& process : run.processes) {
    for (const Compile& compile : process.compiles) {
      for (const CacheLookup& lookup : compile.cache_lookups) {
        if (lookup.level == CacheLevel::kFxGraph && lookup.result == CacheResult::kMiss) {
          missed.insert(lookup.key);
        } else if (lookup.level == CacheLevel::kFxGraph && lookup.result == CacheResult::kHit) {
          hits.push_back(lookup.key);
        }
      }
    }
  }
  return std::ranges::any_of(hits, [&](const SharedText& key) { return !missed.contains(key); });
}

// A finding for some compiles, but for its words.
struct MissFinding {
  Finding finding;
  std::string functions;
};

MissFinding finding_for_misses(std::string_view identity, const std::vector<CompileRef>& compiles,
                               const Context& context) {
  Finding finding{
      .id = finding_id({"cache-miss", identity}), .severity = Severity::kNote, .unit = "compile"};
  finding.location = context.names.function(compile_at(context.run, compiles.front()));
  std::vector<std::string> names;
  for (const CompileRef ref : compiles) {
    add_once(names, context.report.compile_names[ref.process][ref.compile].view());
    add_share(finding, ref.process);
    finding.charges.push_back({ref, Portion::kBackend});
  }
  return {std::move(finding), list_in_words(names, 3)};
}

Finding describe_odd_misses(const std::vector<CompileRef>& compiles, const Context& context) {
  auto [finding, functions] = finding_for_misses("", compiles, context);
  finding.title = fmt::format("The compile cache was warm, but missed for {}.", functions);
  finding.detail =
      "The code, shapes or compiler settings differ from the run that filled the cache, or that "
      "run ended before it got here.";
  finding.advice = {
      {"Run `compilescope diff OLD NEW` on an earlier start and this one. It names what differs."}};
  add_evidence(finding, "fx_graph_cache_miss");
  return std::move(finding);
}

Finding describe_evident_misses(const MissGroup& group, const Context& context) {
  const MissReason& reason = group.first.reasons.front();
  auto [finding, functions] = finding_for_misses(reason.subject, group.compiles, context);
  finding.title = fmt::format("The compile cache could not serve {}.", functions);
  finding.detail = as_sentence(reason);
  if (!reason.advice.empty()) {
    finding.advice = {{std::string(reason.advice)}};
  }
  return std::move(finding);
}

struct Bypassed {
  std::set<CacheLevel> levels;
  std::vector<CompileRef> compiles;
};

Finding describe_bypass(std::string_view reason, const Bypassed& bypassed, const Context& context) {
  auto [finding, functions] = finding_for_misses(reason, bypassed.compiles, context);
  add_evidence(finding, reason);
  consume_suffix(reason, ".");
  const std::string_view caches = bypassed.levels.size() > 1 ? "AOTAutograd and Inductor caches"
                                  : bypassed.levels.contains(CacheLevel::kFxGraph)
                                      ? "Inductor cache"
                                      : "AOTAutograd cache";
  finding.title =
      fmt::format("{} cannot use the {}: {}.", functions, caches, shorten(reason, kLongestReason));
  finding.detail = "That work is done anew on every start.";
  if (!is_custom_pass_bypass(reason)) {
    finding.advice = {{"Replace what the reason names, or move it out of the graph."}};
  }
  return std::move(finding);
}

void add_bypasses(const Compile& compile, CompileRef ref,
                  std::map<std::string, Bypassed>& by_reason) {
  for (const CacheLookup& lookup : compile.cache_lookups) {
    // Only Inductor's graphs are ever cached, and a cache that is switched off is no fault.
    if (lookup.result == CacheResult::kBypass && !lookup.reason.empty() &&
        !is_switched_off_bypass(lookup.reason)) {
      Bypassed& bypassed = by_reason[without_addresses(lookup.reason)];
      bypassed.levels.insert(lookup.level);
      if (bypassed.compiles.empty() || bypassed.compiles.back() != ref) {
        bypassed.compiles.push_back(ref);
      }
    }
  }
}

void find_cache_misses(const Context& context, std::vector<Finding>& findings) {
  const bool is_warm = was_cache_warm(context.run);
  std::map<std::string, Bypassed> bypasses;
  std::vector<CacheMiss> evident;
  std::vector<CompileRef> odd;
  for (std::uint32_t process = 0; process < context.run.processes.size(); ++process) {
    const Process& own = context.run.processes[process];
    for (std::uint32_t index = 0; index < own.compiles.size(); ++index) {
      const Compile& compile = own.compiles[index];
      add_bypasses(compile, {process, index}, bypasses);
      if (!is_warm) {
        continue;
      }
      if (std::optional<MissReason> reason = evident_miss_reason(own, compile)) {
        evident.push_back({{process, index}, {std::move(*reason)}, seconds_of_miss(compile)});
      } else if (find_lookup(compile, CacheLevel::kFxGraph, CacheResult::kMiss) != nullptr) {
        odd.push_back({process, index});
      }
    }
  }
  if (!odd.empty()) {
    findings.push_back(describe_odd_misses(odd, context));
  }
  for (const MissGroup& group : group_misses(evident)) {
    findings.push_back(describe_evident_misses(group, context));
  }
  for (const auto& [reason, bypassed] : bypasses) {
    findings.push_back(describe_bypass(reason, bypassed, context));
  }
}

}  // namespace

extern const Rule kCacheMissRule = {
    .id = "cache-miss",
    .summary = "A graph cannot be cached, or missed a cache that served the others.",
    .meaning =
        "AOTAutograd and Inductor keep compiled graphs on disk, so that the next start only has to "
        "trace. A bypass means that "
        "a graph can never be cached. Misses in a cold cache are normal, and are not reported.",
    .cost =
        "The backend's compile time is paid again on every start. That time is the cost shown, "
        "unless "
        "another finding has it.",
    .example = "torch._inductor.config.post_grad_custom_post_pass = my_pass  # no uuid(): bypasses",
    .cure =
        "Remove what the reason names. For misses, `compilescope diff OLD NEW` names what differs "
        "between two starts.",
    .find = find_cache_misses,
    .traits = {.explains_misses = true, .varies_between_runs = every_finding},
};

}  // namespace compilescope
