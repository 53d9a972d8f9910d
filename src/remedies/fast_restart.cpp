#include "remedies/fast_restart.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/strings.h"
#include "syntax/python.h"

namespace compilescope {
namespace {

std::string package_file(std::string_view module) {
  return fmt::format("fast_restart/{}", module);
}

void add_with_imports(std::string_view module, std::map<std::string, std::string>& modules) {
  const std::string name = package_file(module);
  if (modules.contains(name)) {
    return;
  }
  const syntax::File file(modules[name] = python_template(name).code + "\n");
  for (const syntax::Import& import : syntax::imports_in(file.root())) {
    if (import.module.starts_with('.')) {
      add_with_imports(import.module == "." ? import.name : import.module.substr(1), modules);
    }
  }
}

}  // namespace

Change fast_restart_change(std::string_view module, std::string summary) {
  Change change{
      .summary = std::move(summary),
      .code = python_template("wrappers/fast_restart", {{"MODULE", python_string(module)}}).code,
      .tradeoff = Tradeoff::kSavedWork};
  add_with_imports("__init__", change.modules);
  add_with_imports(module, change.modules);
  return change;
}

std::vector<Offer> offer_fast_restart(const Clues& clues, std::string_view module,
                                      std::string summary, std::string assumption) {
  if (has_fast_restart(clues.facts, module)) {
    return {};
  }
  Change change = fast_restart_change(module, std::move(summary));
  change.assumption = std::move(assumption);
  return {{.change = std::move(change)}};
}

bool has_fast_restart(const JobFacts& facts, std::string_view module) {
  return std::ranges::any_of(facts.module_of_file, [&](const auto& entry) {
    return entry.first.ends_with(fmt::format("/{}.py", package_file(module)));
  });
}

std::vector<Offer> offer_for_restart(const Clues& clues, const Setting& setting,
                                     std::string_view value, const std::string& summary) {
  std::optional<Offer> offer = unadvised(set(clues, setting, value, summary));
  if (!offer) {
    return {};
  }
  offer->change->tradeoff = Tradeoff::kSavedWork;
  return {std::move(*offer)};
}

}  // namespace compilescope
