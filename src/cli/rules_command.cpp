#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/output.h"
#include "base/strings.h"
#include "cli/commands.h"
#include "render/terminal.h"
#include "rules/rule.h"

namespace compilescope {
namespace {

void print_list(TerminalPage& page) {
  std::size_t widest = 0;
  for (const Rule* rule : all_rules()) {
    widest = std::max(widest, rule->id.size());
  }
  for (const Rule* rule : all_rules()) {
    page.paragraph(rule->summary, 0, Tone::kPlain,
                   {fmt::format("{:{}}", rule->id, widest + 2), Tone::kStrong});
  }
  page.blank_line();
  page.paragraph("`compilescope rules RULE` explains one.", 0, Tone::kFaint);
}

void print_rule(TerminalPage& page, const Rule& rule) {
  page.paragraph(rule.summary, 0, Tone::kPlain, {fmt::format("{}: ", rule.id), Tone::kStrong});
  page.heading("What it means");
  page.paragraph(rule.meaning, 2);
  page.heading("Why it costs");
  page.paragraph(rule.cost, 2);
  page.heading("Example");
  page.code(rule.example, 4);
  page.heading("The fix");
  page.paragraph(rule.cure, 2);
}

const Rule& rule_named(const std::string& name) {
  std::vector<std::string> names;
  for (const Rule* rule : all_rules()) {
    if (rule->id == name) {
      return *rule;
    }
    names.emplace_back(rule->id);
  }
  throw Error(fmt::format("there is no rule '{}'", name),
              fmt::format("The rules are: {}.", join(names, ", ")));
}

class RulesCommand final : public Command {
 public:
  CommandSpec spec() override {
    return {.name = "rules",
            .summary = "List the rules, or explain one",
            .options = {{"RULE", "", "The rule to explain", &name_}},
            .examples = {"compilescope rules", "compilescope rules eager-fallback"}};
  }

  int run() override {
    Output output;
    TerminalPage page(detect_terminal_style(output.is_terminal()));
    name_ ? print_rule(page, rule_named(*name_)) : print_list(page);
    output.write(page.text());
    return kExitDone;
  }

 private:
  std::optional<std::string> name_;
};

}  // namespace

std::unique_ptr<Command> make_rules_command() {
  return std::make_unique<RulesCommand>();
}

}  // namespace compilescope
