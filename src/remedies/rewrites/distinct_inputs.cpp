// An autograd.Function that is given one tensor twice, which Dynamo refuses.
// The second becomes a view, if the function cannot tell the two apart.

#include <fmt/format.h>

#include <algorithm>

#include "base/containers.h"
#include "base/strings.h"
#include "remedies/rewriting/draft.h"
#include "remedies/rewriting/splices.h"

namespace compilescope::rewrites {
namespace {

// Whether the class is at hand, and can tell two names of a tensor apart.
bool minds_identity(const Node& definition) {
  return contains_any(definition.text(), {"mark_dirty", "mark_shared", " id("}) ||
         std::ranges::any_of(definition.find_all("comparison_operator"), [](const Node& test) {
           return operator_of(test).starts_with("is") && !test.children().back().is("none");
         });
}

std::optional<Draft> draft_distinct_inputs(const Site& site) {
  if (site.message == nullptr || !contains(site.message->title, "duplicate tensor")) {
    return std::nullopt;
  }
  Draft draft{
      .summary = "Pass a view where the same tensor is passed again.",
      .why_safe = "A view has the tensor's memory, and its gradient is added to the tensor's.",
      .helpers = {"alias_of"}};
  const Nodes classes = site.file.root().find_all("class_definition");
  for (const syntax::Call& call :
       syntax::calls_at(site.file, site.finding.location.value_or(Location()).line)) {
    std::vector<std::string_view> given;
    for (const syntax::Argument& argument :
         call.name == "apply" ? call.arguments : std::vector<syntax::Argument>()) {
      if (argument.stars.empty() && is_variable(argument.value) &&
          has(given, argument.value.text())) {
        draft.splices.push_back(
            replacing(argument.value, fmt::format("_alias_of({})", argument.value.text())));
        const auto own = std::ranges::find(classes, call.receiver.text(), [](const Node& one) {
          return one.field("name").text();
        });
        if (own == classes.end() || minds_identity(*own)) {
          draft.assume(
              fmt::format("{} neither changes its inputs in place nor asks if they are one object.",
                          site.quoted(call.receiver)));
        }
      }
      given.push_back(argument.value.text());
    }
  }
  return draft.splices.empty() ? std::nullopt : std::optional(draft);
}

}  // namespace

Remedy distinct_inputs() {
  return for_breaks("distinct-inputs", draft_distinct_inputs);
}

}  // namespace compilescope::rewrites
