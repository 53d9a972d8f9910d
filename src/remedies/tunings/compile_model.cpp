#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/strings.h"
#include "base/wording.h"
#include "remedies/rewriting/variables.h"
#include "remedies/tuning/own_code.h"
#include "remedies/tuning/tuning.h"

namespace compilescope::tunings {
namespace {

using syntax::Node;

// Of the time in all models.
constexpr double kLeastModelShare = 0.1;

// The running statement, or the outermost loop around it that leaves the variable alone.
Node statement_to_precede(const EagerModel::Holder& holder, const syntax::File& file) {
  const std::string_view root = before(holder.name, ".");
  const auto keeps_model = [&](const Node& code) {
    return rewrites::writes_of(holder.name, code).empty() &&
           rewrites::writes_of(root, code).empty();
  };
  Node chosen = syntax::statement_at(file, holder.place.line);
  if (!syntax::names_bound_at(file, chosen.first_line()).contains(root)) {
    return {};
  }
  const Node function = rewrites::function_of(chosen);
  for (Node loop = chosen; (loop = loop.enclosing({"for_statement", "while_statement"})) &&
                           rewrites::function_of(loop) == function;) {
    if (!keeps_model(loop)) {
      if (!chosen.is_any({"for_statement", "while_statement"})) {
        return {};  // It would be compiled anew for every call.
      }
      break;
    }
    chosen = loop;
  }
  return chosen.parent().is_any({"block", "module"}) ? chosen : Node();
}

// The outermost frame's line runs least often. But what is an attribute there may be made only by
// that very line, as in trainer.fit(), so a plain variable goes first.
std::vector<SourceEdit> edits_to_compile(const EagerModel& model, const Clues& clues) {
  std::vector<EagerModel::Holder> holders = model.holders;
  std::ranges::stable_sort(holders, {}, [](const EagerModel::Holder& holder) {
    return contains(holder.name, ".") && !holder.name.starts_with("self.");
  });
  for (const EagerModel::Holder& holder : holders) {
    const std::optional<OwnFile> own = own_file_at(holder.place, clues);
    const Node statement = own ? statement_to_precede(holder, own->file) : Node();
    if (own && statement && rewrites::stands_alone(statement, own->file)) {
      return own->edits({rewrites::putting_before(statement, holder.name + ".compile()")});
    }
  }
  return {};
}

std::vector<Change> compiled_models(const StepFacts& step, const Clues& clues) {
  const double all =
      std::accumulate(step.eager_models.begin(), step.eager_models.end(), 0.0,
                      [](double sum, const EagerModel& model) { return sum + model.seconds; });
  Change change{.tradeoff = Tradeoff::kMoreCompiles, .promise = 1};
  for (const EagerModel& model : step.eager_models) {
    if (model.calls < 2 || model.seconds < kLeastModelShare * all) {
      continue;
    }
    for (SourceEdit& edit : edits_to_compile(model, clues)) {
      change.subjects.push_back(
          fmt::format("{} at {}", model.name, short_place({edit.file, edit.first_line})));
      change.edits.push_back(std::move(edit));
    }
  }
  change.summary = fmt::format("Compile {}.", list_in_words(change.subjects));
  return change.edits.empty() ? std::vector<Change>() : std::vector{change};
}

}  // namespace

Remedy compile_model() {
  return tuning("compile-model", compiled_models, Round::kFirstCompile);
}

}  // namespace compilescope::tunings
