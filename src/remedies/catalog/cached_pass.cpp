#include <algorithm>

#include "base/strings.h"
#include "read/messages/cache_bypass.h"
#include "remedies/user_source.h"

namespace compilescope::catalog {
namespace {

constexpr const char* kCachedPassSummary =
    "Make the pass a CustomGraphPass with a uuid(). That must change whenever what the pass does "
    "changes, or stale code is loaded.";

// Inductor's settings for passes over an FX graph.
bool names_graph_pass(std::string_view code) {
  return contains_any(code, {"grad_custom_", "joint_custom_"});
}

std::optional<Offer> offer_cached_pass(const Finding& finding, const Clues& clues) {
  if (finding.rule != "cache-miss" ||
      std::ranges::none_of(finding.evidence, is_custom_pass_bypass)) {
    return std::nullopt;
  }
  std::vector<Code> passes;
  for (const Code& file : files_near(finding, clues)) {
    // As `config.name = f`, `patch(name=f)` or `options={"name": f}`.
    file.node.walk([&](const syntax::Node& node) {
      if (node.is_any({"assignment", "keyword_argument", "pair"}) &&
          names_graph_pass(node.first_child().text()) &&
          std::ranges::count(syntax::functions_in(file.node), node.children().back().text(),
                             &syntax::Function::name) == 1) {
        passes.push_back(file.at(node.children().back()));
      }
      return true;
    });
  }
  std::optional<Offer> offer;
  if (passes.size() == 1 && !passes[0].node.enclosing({"decorator"})) {
    const std::string_view function = passes[0].node.text();
    const Python definition =
        python_template("cached_pass", {{"FUNCTION", function}, {"NAME", python_string(function)}});
    offer = rewrite(clues, passes[0], definition, "CachedPass()", kCachedPassSummary);
  }
  offer = offer.value_or(prose(kCachedPassSummary));
  offer->why =
      "PyTorch cannot tell when a plain function has changed, so it caches nothing that one has "
      "touched.";
  return offer;
}

}  // namespace

Remedy cached_pass() {
  return {.id = "cached-pass",
          .preference = Preference::kIdiom,
          .offers = for_each_finding(offer_cached_pass)};
}

}  // namespace compilescope::catalog
