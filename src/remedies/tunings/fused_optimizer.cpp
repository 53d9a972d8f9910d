#include <fmt/format.h>

#include <algorithm>

#include "remedies/tuning/optimizers.h"
#include "remedies/tuning/own_code.h"
#include "remedies/tuning/tuning.h"

namespace compilescope::tunings {
namespace {

// Empty unless one call of the user's makes all such optimizers, and shows all that it passes.
std::vector<SourceEdit> keyword_edits(const OptimizerFacts& optimizer, const std::string& keyword,
                                      const StepFacts& step, const Clues& clues) {
  const auto is_made_elsewhere = [&](const OptimizerFacts& other) {
    return other.name == optimizer.name && other.construction != optimizer.construction;
  };
  const auto may_conflict = [](const syntax::Argument& argument) {
    return !argument.stars.empty() || argument.keyword == "fused" || argument.keyword == "foreach";
  };
  const std::optional<OwnFile> own =
      optimizer.construction ? own_file_at(*optimizer.construction, clues) : std::nullopt;
  if (!own || std::ranges::any_of(step.optimizers, is_made_elsewhere)) {
    return {};
  }
  for (const syntax::Call& call : syntax::calls_at(own->file, optimizer.construction->line)) {
    const syntax::Node list = call.node.field("arguments");
    if (call.name == optimizer.name && list.is("argument_list") && !call.arguments.empty() &&
        std::ranges::none_of(call.arguments, may_conflict)) {
      const syntax::Node last = list.children().back();
      const char* space = rewrites::stands_alone(last, own->file) ? "\n" : " ";
      return own->edits(
          {{last.end(), last.end(), fmt::format(",{}{}=True", space, keyword), last.first_line()}});
    }
  }
  return {};
}

std::vector<Change> batched_optimizers(const StepFacts& step, const Clues& clues) {
  std::vector<Change> changes;
  for (const OptimizerFacts& optimizer : untuned_optimizers(step, clues)) {
    const bool can_fuse = optimizer.settings.contains("fused");
    const std::string setting = can_fuse ? "fused" : "foreach";
    const auto given = optimizer.settings.find(setting);
    // A False is the job's decision, and on a GPU foreach is the default.
    if (given == optimizer.settings.end() || given->second || (!can_fuse && step.is_on_cuda)) {
      continue;
    }
    const std::string summary = fmt::format(
        "Update all of {}'s parameters {}. A checkpoint from before brings its own setting back: "
        "set it again in each param_group after load_state_dict().",
        optimizer.name, can_fuse ? "in one fused kernel" : "together, with foreach=True");
    const double promise = step.share_of({"optimizer"}) * (can_fuse ? 0.8 : 0.4);
    Change change{.summary = summary,
                  .edits = keyword_edits(optimizer, setting, step, clues),
                  .promise = promise};
    if (change.edits.empty()) {
      change = lines_at_top(
          summary, optimizer_template("tunings/optimizer_setting", optimizer, setting), promise);
    }
    change.id = fmt::format("{}-optimizer:{}", setting, optimizer.name);
    change.needs_compile = false;
    changes.push_back(std::move(change));
  }
  return changes;
}

}  // namespace

Remedy fused_optimizer() {
  return tuning("fused-optimizer", batched_optimizers);
}

}  // namespace compilescope::tunings
