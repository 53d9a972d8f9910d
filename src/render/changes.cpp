#include "render/changes.h"

#include <fmt/format.h>

#include <cstddef>

#include "base/strings.h"
#include "rules/naming.h"
#include "rules/recompiles/differences.h"

namespace compilescope {

std::map<std::uint32_t, std::vector<ChangeWords>> changes_in_words(const Process& process) {
  std::map<std::uint32_t, std::vector<ChangeWords>> changes;
  for (const ExplainedRecompile& recompile : explain_recompiles(process)) {
    for (const Difference& difference : recompile.differences) {
      std::string subject = variable_name(difference.source);
      if (difference.dimension) {
        subject += fmt::format(", dimension {}", *difference.dimension);
      }
      changes[recompile.compile].push_back({subject,
                                            replace_all(to_string(difference.kind), "_", " "),
                                            difference.from.str(), difference.to.str()});
    }
  }
  return changes;
}

std::string tensor_in_words(const TensorInput& input) {
  const TensorFacts& facts = *input.facts;
  std::vector<std::string> sizes;
  for (std::size_t at = 0; at < facts.size.size(); ++at) {
    sizes.push_back(facts.size[at] < 0
                        ? "*"
                        : fmt::format("{}{}", facts.size[at], input.is_dynamic(at) ? "*" : ""));
  }
  return fmt::format("{}[{}] {}{}{}{}", facts.dtype, join(sizes, ", "), facts.device,
                     facts.requires_grad ? " requires_grad" : "", facts.subclass.empty() ? "" : " ",
                     facts.subclass);
}

}  // namespace compilescope
