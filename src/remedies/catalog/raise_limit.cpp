#include <algorithm>

#include "base/containers.h"
#include "base/strings.h"
#include "remedies/user_source.h"

namespace compilescope::catalog {
namespace {

// More versions than this are no small set, and each makes every call's guard check longer.
constexpr int kMostVersions = 32;
constexpr int kUsualLimit = 8;

// Either an old version was used again, or one step needs them all, as the next one will.
bool values_return(const Clues& clues, const Finding& finding, const Compile& limit_hit) {
  return finding.steps.size() <= 1 || has(clues.facts.returning_functions, limit_hit.function);
}

// A float on a schedule, or an integer that counts the steps, never comes back.
bool runs_on(const Finding& finding) {
  const auto counts_up = [](const Variation* integer) {
    return integer->values.size() > 2 && std::ranges::is_sorted(integer->values, {}, parse_int64);
  };
  return !variations(finding, {GuardKind::kFloat}).empty() ||
         (finding.steps.size() > 1 &&
          std::ranges::any_of(variations(finding, {GuardKind::kInteger}), counts_up));
}

// torch.compile(recompile_limit=) overrides the setting.
std::optional<Code> own_limit(const Finding& finding, const Clues& clues, int limit) {
  for (const Code& value : keyword_values(files_near(finding, clues), "recompile_limit")) {
    const bool is_this_one =
        value.node.is("integer") ? parse_int(value.node.text()) == limit : limit != kUsualLimit;
    if (is_this_one && syntax::call_of(value.node.enclosing({"call"})).name == "compile") {
      return value;
    }
  }
  return std::nullopt;
}

std::optional<Offer> offer_raise_limit(const Finding& finding, const Clues& clues) {
  const auto charge = std::ranges::find_if(finding.charges, [&](const Charge& one) {
    return compile_at(clues.report.run, one.compile).limit_hit.has_value();
  });
  if (finding.rule != "recompile-limit" || charge == finding.charges.end() ||
      (!clues.is_trial() && runs_on(finding))) {
    return std::nullopt;
  }
  const Compile& compile = compile_at(clues.report.run, charge->compile);
  const LimitHit& hit = *compile.limit_hit;
  // The old name works in every release.
  const std::string name =
      "torch._dynamo.config." + (hit.setting.empty() ? "cache_size_limit" : hit.setting.str());
  const int limit = hit.limit.value_or(kUsualLimit);
  const std::int64_t raised = std::max<std::int64_t>(
      kMostVersions, 4 * static_cast<std::int64_t>(std::max(limit, compile.id.number.value_or(0))));
  const std::string summary = "Allow a compiled version for each of a few values that repeat.";
  std::optional<Offer> offer;
  if (const auto own =
          hit.setting == "recompile_limit" ? own_limit(finding, clues, limit) : std::nullopt) {
    const Python python = python_template("own_limit", {{"LIMIT", std::to_string(raised)}});
    offer =
        rewrite(clues, *own, python, summary)
            .value_or(prose(
                "If the values are few and repeat, raise the recompile_limit= of torch.compile."));
  } else {
    const bool may_be_overridden = limit != kUsualLimit && hit.setting == "recompile_limit";
    offer = set(clues, {name}, std::to_string(raised), summary,
                may_be_overridden ? "A recompile_limit= given to torch.compile overrides this."
                                  : "If they never repeat, that just compiles more.");
  }
  if (offer && (limit >= kMostVersions || !values_return(clues, finding, compile))) {
    offer->change.reset();
  }
  return offer;
}

}  // namespace

Remedy raise_limit() {
  return {"raise-limit", Round::kLimit, Preference::kLastResort, Tradeoff::kMoreCompiles,
          for_each_finding(offer_raise_limit)};
}

}  // namespace compilescope::catalog
