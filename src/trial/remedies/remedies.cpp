#include "trial/remedies/remedies.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/containers.h"

namespace compilescope {
namespace {

struct Entry {
  Stage stage;
  std::vector<Cure> (*cures_for)(const Situation&);
};

// A group that fails is split in the middle, so those that need each other stand first.
constexpr std::array kRemedies{
    Entry{Stage::kWholeGraphs, capture_values},
    Entry{Stage::kWholeGraphs, defer_logging},
    Entry{Stage::kWholeGraphs, compile_top_hooks},
    Entry{Stage::kFewerVersions, make_dynamic},
    Entry{Stage::kFewerVersions, mark_arguments_dynamic},
    Entry{Stage::kFewerVersions, require_grad},
    Entry{Stage::kFewerVersions, make_unbacked},
    Entry{Stage::kBroadSettings, unspecialize_numbers},
    Entry{Stage::kBroadSettings, resume_nested_breaks},
    Entry{Stage::kBlocks, compile_blocks},
    Entry{Stage::kExclusion, exclude_function},
    Entry{Stage::kLimit, raise_limit},
};

}  // namespace

std::optional<std::string> Situation::setting(const std::string& name) const {
  const auto found = facts().settings.find(name);
  return found == facts().settings.end() ? std::nullopt : std::optional(found->second);
}

bool Situation::has_break(BreakKind kind) const {
  return std::ranges::any_of(run.report.findings,
                             [&](const Finding& finding) { return finding.break_kind == kind; });
}

std::vector<const Change*> Situation::changes(GuardKind kind) const {
  std::vector<const Change*> found;
  for (const Finding& finding : run.report.findings) {
    for (const Change& change : finding.changes) {
      if (change.kind == kind && !change.is_parameter) {
        found.push_back(&change);
      }
    }
  }
  return found;
}

std::vector<Cure> propose(Stage stage, const Situation& situation) {
  std::vector<Cure> cures;
  for (const Entry& remedy : kRemedies) {
    if (remedy.stage != stage) {
      continue;
    }
    for (Cure& cure : remedy.cures_for(situation)) {
      if (!has(situation.cures, cure)) {
        add_once(cures, std::move(cure));
      }
    }
  }
  return cures;
}

std::vector<Cure> set_flag(const Situation& situation, std::string_view flag, bool value,
                           Cure cure) {
  const std::string name = fmt::format("torch._dynamo.config.{}", flag);
  if (situation.setting(name) != (value ? "False" : "True")) {
    return {};
  }
  cure.code = fmt::format("{} = {}", name, value ? "True" : "False");
  return {std::move(cure)};
}

}  // namespace compilescope
