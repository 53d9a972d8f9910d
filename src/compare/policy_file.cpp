#include "compare/policy_file.h"

#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "base/containers.h"
#include "base/error.h"
#include "base/strings.h"
#include "compare/toml.h"
#include "input/file.h"

namespace compilescope {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string_view>;

constexpr int kPolicySchema = 1;

const Names kTopKeys = {"schema", "baseline", "allow_stopped", "budget", "ignore"};
const Names kBudgetKeys = {"break_sites",     "recompiles",      "late_recompiles",
                           "late_after_step", "eager_functions", "compile_seconds",
                           "cache_misses"};
const Names kIgnoreKeys = {"rule", "path", "id", "reason"};

// A valid key under the wrong heading is a likelier mistake than a misspelling.
std::string hint_for_key(std::string_view key, const Names& valid) {
  if (has(kBudgetKeys, key)) {
    return fmt::format("'{}' belongs in the table 'budget'.", key);
  }
  if (has(kIgnoreKeys, key)) {
    return fmt::format("'{}' belongs in an entry of 'ignore'.", key);
  }
  if (has(kTopKeys, key)) {
    return fmt::format("'{}' belongs at the top, before 'budget' and 'ignore'.", key);
  }
  return fmt::format("Did you mean '{}'? The keys here are: {}.", nearest_name(key, valid),
                     join({valid.begin(), valid.end()}, ", "));
}

class PolicyReader {
 public:
  explicit PolicyReader(const fs::path& path) : path_(path) {}

  // A file that lacks [tool.compilescope] is all ours, unless it is a pyproject.toml.
  std::optional<Policy> read(std::string_view text) const {
    const toml::table document = parse(text);
    if (const toml::node* section = document["tool"]["compilescope"].node()) {
      return policy(table(*section, "tool.compilescope", "[tool.compilescope]"));
    }
    return path_.filename() == "pyproject.toml" ? std::nullopt : std::optional(policy(document));
  }

 private:
  toml::table parse(std::string_view text) const {
    try {
      return toml::parse(text);
    } catch (const toml::parse_error& error) {
      fail(error.source(), error.description(), "Correct the TOML syntax, and save it as UTF-8.");
    }
  }

  Policy policy(const toml::table& top) const {
    if (const auto schema = count(top, "schema"); schema > kPolicySchema) {
      fail(top.get("schema")->source(),
           fmt::format("the settings are of version {}, and this compilescope reads up to {}",
                       *schema, kPolicySchema),
           "Upgrade compilescope.");
    }
    check_keys(top, kTopKeys);
    Policy policy{.file = path_, .allows_stopped = flag(top, "allow_stopped")};
    if (const std::string baseline = text(top, "baseline"); !baseline.empty()) {
      policy.baseline = path_.parent_path() / baseline;
    }
    if (const toml::node* node = top.get("budget")) {
      policy.budgets = budgets(table(*node, "budget", "[budget]"));
    }
    if (const toml::node* node = top.get("ignore")) {
      if (!node->is_array()) {
        wrong_type(*node, "ignore", "a list of tables", "[[ignore]]");
      }
      for (const toml::node& entry : *node->as_array()) {
        policy.ignores.push_back(ignore(table(entry, "ignore", "[[ignore]]")));
      }
    }
    return policy;
  }

  Budgets budgets(const toml::table& keys) const {
    check_keys(keys, kBudgetKeys);
    return {.break_sites = count(keys, "break_sites"),
            .recompiles = count(keys, "recompiles"),
            .late_recompiles = count(keys, "late_recompiles"),
            .late_after_step = count(keys, "late_after_step"),
            .eager_functions = count(keys, "eager_functions"),
            .compile_seconds = seconds(keys, "compile_seconds"),
            .cache_misses = count(keys, "cache_misses")};
  }

  Ignore ignore(const toml::table& keys) const {
    check_keys(keys, kIgnoreKeys);
    Ignore ignore{.rule = text(keys, "rule"),
                  .path = text(keys, "path"),
                  .id = text(keys, "id"),
                  .reason = text(keys, "reason")};
    if (ignore.describe().empty()) {
      fail(keys.source(), "this ignore does not say what to ignore", "Add 'rule', 'path' or 'id'.");
    }
    if (ignore.reason.empty()) {
      fail(keys.source(), "this ignore has no reason", "Say why, with: reason = \"...\"");
    }
    if (const std::string hint = unknown_rule_hint(ignore.rule);
        !ignore.rule.empty() && !hint.empty()) {
      fail(keys.get("rule")->source(), fmt::format("unknown rule '{}'", ignore.rule), hint);
    }
    return ignore;
  }

  void check_keys(const toml::table& keys, const Names& valid) const {
    for (const auto& [key, value] : keys) {
      if (!has(valid, key.str())) {
        fail(key.source(), fmt::format("unknown key '{}'", key.str()),
             hint_for_key(key.str(), valid));
      }
    }
  }

  const toml::table& table(const toml::node& node, std::string_view key,
                           std::string_view example) const {
    if (!node.is_table()) {
      wrong_type(node, key, "a table", example);
    }
    return *node.as_table();
  }

  std::optional<int> count(const toml::table& keys, std::string_view key) const {
    const toml::node* node = keys.get(key);
    if (node == nullptr) {
      return std::nullopt;
    }
    const std::int64_t value = node->value_exact<std::int64_t>().value_or(-1);
    if (value < 0 || value > std::numeric_limits<int>::max()) {
      wrong_type(*node, key, "a whole number, 0 or more", fmt::format("{} = 1", key));
    }
    return static_cast<int>(value);
  }

  bool flag(const toml::table& keys, std::string_view key) const {
    const toml::node* node = keys.get(key);
    if (node != nullptr && !node->is_boolean()) {
      wrong_type(*node, key, "true or false", fmt::format("{} = true", key));
    }
    return node != nullptr && node->value_or(false);
  }

  std::optional<double> seconds(const toml::table& keys, std::string_view key) const {
    const toml::node* node = keys.get(key);
    if (node == nullptr) {
      return std::nullopt;
    }
    const double value = node->is_number() ? node->value_or(-1.0) : -1.0;
    if (value < 0 || !std::isfinite(value)) {
      wrong_type(*node, key, "a number of seconds, 0 or more", fmt::format("{} = 120", key));
    }
    return value;
  }

  std::string text(const toml::table& keys, std::string_view key) const {
    const toml::node* node = keys.get(key);
    if (node == nullptr) {
      return {};
    }
    std::string value(trim(node->value_or(std::string_view())));
    if (value.empty()) {
      wrong_type(*node, key, "one string that is not empty", fmt::format("{} = \"...\"", key));
    }
    return value;
  }

  [[noreturn]] void wrong_type(const toml::node& node, std::string_view key,
                               std::string_view wanted, std::string_view example) const {
    fail(node.source(), fmt::format("'{}' must be {}", key, wanted),
         fmt::format("For example: {}", example));
  }

  [[noreturn]] void fail(const toml::source_region& where, std::string_view problem,
                         const std::string& next_step) const {
    throw Error(fmt::format("{}:{}: {}", path_.string(), where.begin.line, problem), next_step);
  }

  const fs::path& path_;
};

}  // namespace

Policy parse_policy(std::string_view text, const fs::path& path) {
  if (std::optional<Policy> policy = PolicyReader(path).read(text)) {
    return std::move(*policy);
  }
  throw Error(fmt::format("{} has no [tool.compilescope] table", path.string()),
              "Add one, or name another file with --config.");
}

Policy load_policy(const fs::path& path) {
  return parse_policy(read_file(path), path);
}

Policy find_policy(const fs::path& folder) {
  for (fs::path here = fs::absolute(folder);; here = here.parent_path()) {
    for (const char* name : {"compilescope.toml", "pyproject.toml"}) {
      if (!fs::exists(here / name)) {
        continue;
      }
      const fs::path path = (here / name).lexically_proximate(fs::current_path());
      const std::string text = read_file(path);
      // A pyproject.toml that never names us is not ours to find fault with.
      if (path.stem() == "pyproject" && !contains(text, "compilescope")) {
        continue;
      }
      if (std::optional<Policy> policy = PolicyReader(path).read(text)) {
        return std::move(*policy);
      }
    }
    if (fs::exists(here / ".git") || !here.has_relative_path()) {
      return {};
    }
  }
}

}  // namespace compilescope
