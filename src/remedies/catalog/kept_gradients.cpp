#include <fmt/format.h>

#include <array>

#include "base/containers.h"
#include "remedies/rewriting/splices.h"
#include "remedies/user_source.h"

namespace compilescope::catalog {
namespace {

constexpr const char* kCaveat =
    "A parameter that gets no gradient in a step is then still moved by momentum and weight decay.";

// `fix` does not try it: no run can show that every parameter always gets a gradient.
std::optional<Offer> offer_kept_gradients(const Finding& finding, const Clues& clues) {
  constexpr std::array kKinds{GuardKind::kFreedObject, GuardKind::kIdentity, GuardKind::kNone};
  const std::vector<Variation>& changes = finding.variations;
  if (changes.empty() || !has(kKinds, changes.front().kind) ||
      !changes.front().source.ends_with(".grad")) {
    return std::nullopt;
  }
  if (changes.front().kind == GuardKind::kNone) {
    return prose(fmt::format("Pass set_to_none=False to zero_grad(), and make the gradients "
                             "before the first compiled call. {}",
                             kCaveat),
                 "zero_grad() sets each gradient to None until a backward pass reaches it, and "
                 "each pattern of missing gradients needs a version of its own.");
  }
  const std::string summary = fmt::format("Zero the gradients in place. {}", kCaveat);
  std::vector<std::optional<Offer>> edits;
  for (const Code& file : files_near(finding, clues)) {
    for (const syntax::Call& call : syntax::calls_in(file.node)) {
      if (call.name == "zero_grad" && call.receiver) {
        const Python python =
            python_template("keep_gradients", {{"OWNER", rewrites::text_of(call.receiver)}});
        edits.push_back(rewrite(clues, file.at(call.node), python, summary));
      }
    }
  }
  Offer offer = edits.size() == 1 && edits.front()
                    ? *edits.front()
                    : prose(fmt::format("Pass set_to_none=False to zero_grad(). {}", kCaveat));
  offer.why = "zero_grad() frees the gradients, and this code is guarded on the very tensors.";
  return offer;
}

}  // namespace

Remedy kept_gradients() {
  return {.id = "kept-gradients",
          .preference = Preference::kIdiom,
          .offers = for_each_finding(offer_kept_gradients)};
}

}  // namespace compilescope::catalog
