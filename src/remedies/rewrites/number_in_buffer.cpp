// A module's number that changes at every step, kept in a tensor.
// Only if it feeds nothing but tensors.

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "remedies/rewriting/draft.h"
#include "remedies/rewriting/number_uses.h"
#include "remedies/rewriting/splices.h"
#include "remedies/user_source.h"

namespace compilescope::rewrites {
namespace {

bool sets_first_value(const Node& use) {
  const Node assignment = use.parent();
  const auto home = syntax::function_around(use);
  return assignment.is("assignment") && assignment.field("left") == use &&
         is_numeral(assignment.field("right")) && home && home->name == "__init__" &&
         std::ranges::count(syntax::functions_in(use.enclosing({"class_definition"})), "forward",
                            &syntax::Function::name) > 0;
}

// Every use of an attribute of this name, on any object.
std::vector<Code> uses_named(std::string_view name, const Finding& finding, const Clues& clues) {
  std::vector<Code> files = files_near(finding, clues);
  const Location place = finding.location.value_or(Location());
  if (const syntax::File* library = is_installed_file(place.file) && !is_framework_file(place.file)
                                        ? clues.sources.file_for(place)
                                        : nullptr) {
    files.push_back({library, place.file, library->root()});
  }
  std::vector<Code> uses;
  for (const Code& file : files) {
    for (const Node& use : file.node.find_all("attribute")) {
      if (use.field("attribute").text() == name && use.parent().field("function") != use) {
        uses.push_back(file.at(use));
      }
    }
  }
  return uses;
}

std::optional<Offer> offer_number_in_buffer(const Finding& finding, const Clues& clues) {
  const auto numbers = variations(finding, {GuardKind::kInteger, GuardKind::kFloat});
  if (numbers.empty() || !contains(numbers.front()->name, ".")) {
    return std::nullopt;
  }
  const std::string_view name = after_last(numbers.front()->name, ".");
  const std::vector<Code> uses = uses_named(name, finding, clues);
  const auto first = std::ranges::find_if(uses, sets_first_value, &Code::node);
  if (first == uses.end()) {
    return std::nullopt;
  }
  const Node value = first->node.parent().field("right");
  const Site site{clues, finding, *first->file, first->path, statement_of(first->node)};
  // A buffer follows the module to its device, but also to float16, which a rate must not.
  bool is_count = value.find_all("float").empty();
  Draft draft{.summary = "Keep the number in a tensor.",
              .why_safe =
                  "Your files only count it up and compute tensors from it, which a tensor "
                  "without dimensions does the same, up to rounding."};
  Nodes reads;
  for (const Code& use : uses) {
    const Node outer = use.node.parent();
    if (outer.field("left") != use.node || !outer.is_any({"assignment", "augmented_assignment"})) {
      reads.push_back(use.node);
    } else if (outer.is("augmented_assignment")) {
      is_count = is_count && outer.field("right").is("integer") && operator_of(outer) != "/=";
      // A backward pass that is still to come needs the old value.
      if (use.file == first->file) {
        const std::string_view sign = before(operator_of(outer), "=");
        draft.splices.push_back(
            replacing(outer, fmt::format("{0} = {0} {1} {2}", use.node.text(), sign,
                                         operand(text_of(outer.field("right"))))));
      }
    } else if (use.node != first->node) {
      return std::nullopt;
    }
  }
  const NumberUses fate = uses_of_number(reads, false, clues.facts);
  if (fate.needs_python) {
    return std::nullopt;
  }
  if (fate.escapes) {
    draft.assume(fmt::format("Code that gets the value from {} takes a tensor for a number.",
                             site.quoted(fate.escapes)));
  }
  if (fate.divisor) {
    draft.effects.push_back(
        fmt::format("{} gives infinity where it divided by zero.", site.quoted(fate.divisor)));
  }
  draft.splices.push_back(
      is_count
          ? replacing(
                first->node.parent(),
                fmt::format("{}.register_buffer({}, torch.tensor({}), persistent=False)",
                            first->node.field("object").text(), python_string(name), value.text()))
          : replacing(value, fmt::format("torch.tensor({}, dtype=torch.float64)", value.text())));
  return offer_of("number-in-buffer", site, draft);
}

}  // namespace

Remedy number_in_buffer() {
  return {"number-in-buffer",
          Round::kFewerVersions,
          Preference::kRewrite,
          {},
          for_each_finding(offer_number_in_buffer)};
}

}  // namespace compilescope::rewrites
