#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "base/containers.h"
#include "base/strings.h"
#include "remedies/rewriting/splices.h"
#include "remedies/user_source.h"

namespace compilescope::catalog {
namespace {

constexpr const char* kWhyRatesRecompile =
    "The learning rate is a constant to Dynamo while it is a Python number.";

bool is_tensor(const Code& value) {
  return value.node.is("call") && syntax::call_of(value.node).name.ends_with("tensor");
}

// A tensor made from a whole number would round the rate.
bool can_be_filled(const Code& value) {
  return is_tensor(value) && !value.node.field("arguments").first_child().is("integer");
}

// Groups may share the tensor that the optimizer was given, so filling it is right only in a loop
// that gives each of them the same rate.
bool is_same_for_all_groups(const syntax::Assignment& assignment) {
  const syntax::Node loop = assignment.node.enclosing({"for_statement"});
  const syntax::Node body = loop.field("body");
  if (loop.field("left").text() != assignment.target.field("value").text() ||
      loop.field("right").field("attribute").text() != "param_groups") {
    return false;
  }
  std::vector<std::string_view> varying{loop.field("left").text()};
  for (const syntax::Assignment& other : syntax::assignments_in(body)) {
    for (const syntax::Node& name : other.target.find_all("identifier")) {
      varying.push_back(name.text());
    }
  }
  std::vector<syntax::Node> deciding{assignment.value};
  body.walk([&](const syntax::Node& node) {
    deciding.push_back(node.field("condition"));
    return true;
  });
  return std::ranges::none_of(deciding, [&](const syntax::Node& node) {
    return std::ranges::any_of(node.find_all("identifier"),
                               [&](const syntax::Node& name) { return has(varying, name.text()); });
  });
}

// PyTorch's own schedulers write into a tensor, and transformers and diffusers build on them.
bool has_scheduler_that_fills(const std::vector<Code>& files) {
  return std::ranges::any_of(files, [](const Code& file) {
    return std::ranges::any_of(syntax::calls_in(file.node), [](const syntax::Call& call) {
      return call.name.ends_with("LR") || call.name == "CosineAnnealingWarmRestarts" ||
             call.name == "get_scheduler" || call.name.ends_with("_schedule_with_warmup");
    });
  });
}

// Each `group["lr"] = number` puts a number back, whatever the optimizer was given.
std::optional<Offer> assign_tensors(const std::vector<Code>& files, const Clues& clues) {
  const std::vector<Code> rates = keyword_values(files, "lr");
  const bool has_foreach = std::ranges::any_of(
      keyword_values(files, "foreach"), [](const Code& value) { return !value.node.is("false"); });
  std::vector<std::pair<Code, syntax::Assignment>> assignments;
  for (const Code& file : files) {
    for (const syntax::Assignment& one : syntax::assignments_in(file.node)) {
      const auto key = one.target.field("subscript").find_all("string_content");
      // Other tables have an "lr" too, such as one for a logger.
      const syntax::Node loop = one.node.enclosing({"for_statement"});
      const bool is_group = contains(one.target.text(), "param_groups") ||
                            (contains(loop.field("right").text(), "param_groups") &&
                             contains(loop.field("left").text(), one.target.field("value").text()));
      if (one.operation == "=" && key.size() == 1 && key[0].text() == "lr" && is_group &&
          one.node.parent().is("expression_statement") && !is_tensor(file.at(one.value))) {
        assignments.emplace_back(file.at(one.node), one);
      }
    }
  }
  std::optional<Offer> offer;
  for (const auto& [code, assignment] : assignments) {
    const bool fills = !rates.empty() && std::ranges::all_of(rates, can_be_filled) &&
                       std::ranges::all_of(assignments, [](const auto& one) {
                         return is_same_for_all_groups(one.second);
                       });
    const std::string_view group = assignment.target.field("value").text();
    Python python =
        python_template(fills ? "fill_rate" : "assign_rate",
                        {{"GROUP", group}, {"RATE", rewrites::text_of(assignment.value)}});
    if (has_foreach && !fills) {
      python.code += "\n" + python_template("wrappers/no_foreach", {{"GROUP", group}}).code;
    }
    std::optional<Offer> one = rewrite(
        clues, code, python,
        fills ? "Write the rate into the optimizer's tensor." : "Assign the rate as a tensor.");
    if (one && offer) {
      offer->advice.summary += fmt::format(" Do the same at {}.", short_place(code.place()));
      std::ranges::move(one->change->edits, std::back_inserter(offer->change->edits));
    } else if (!offer) {
      offer = one ? std::move(one) : prose("Assign the rate as a tensor.");
      offer->why = fmt::format("{} Assigning {} at {} makes it one, in place of any tensor.",
                               kWhyRatesRecompile, code.file->as_utf8(assignment.target.text()),
                               short_place(code.place()));
      if (!offer->change) {
        break;
      }
    }
  }
  return offer;
}

// A scheduler writes into a tensor, but several groups would share one that is passed as `lr=`.
std::optional<Offer> pass_tensor(const std::vector<Code>& files, const Clues& clues) {
  const std::vector<Code> rates = keyword_values(files, "lr");
  if (rates.size() != 1 || !keyword_values(files, "foreach").empty()) {
    return std::nullopt;
  }
  const syntax::Node parameters = rates[0].node.parent().parent().first_child();
  if (!parameters.is("call") || syntax::call_of(parameters).name != "parameters") {
    return std::nullopt;
  }
  const std::string rate = rewrites::text_of(rates[0].node);
  const Python python = python_template(
      "tensor_rate", {{"RATE", rates[0].node.is("float") ? rate : fmt::format("float({})", rate)}});
  return rewrite(clues, rates[0], python, "Give the optimizer its learning rate as a tensor.");
}

Offer keep_in_tensor(const Finding& finding, const Clues& clues) {
  const std::vector<Code> files = files_near(finding, clues);
  if (std::optional<Offer> assigned = assign_tensors(files, clues)) {
    return *assigned;
  }
  const std::vector<Code> rates = keyword_values(files, "lr");
  if (finding.cause == Cause::kType || (!rates.empty() && std::ranges::all_of(rates, is_tensor))) {
    return prose(
        "Find what assigns a number to group[\"lr\"], and have it fill_() the tensor instead.",
        fmt::format("{} The optimizer was given a tensor, but something replaces it.",
                    kWhyRatesRecompile));
  }
  Offer offer = pass_tensor(files, clues)
                    .value_or(at_top(
                        "Keep each learning rate in a tensor, which a scheduler updates in place.",
                        python_template("tensor_rates")));
  if (!has_scheduler_that_fills(files)) {
    offer.advice = {
        "Give the optimizer its learning rate as a tensor, without foreach=True. PyTorch's "
        "schedulers update that in place; other code must fill_() it, not assign a number."};
  }
  offer.why = kWhyRatesRecompile;
  return offer;
}

std::optional<Offer> offer_tensor_rate(const Finding& finding, const Clues& clues) {
  if (finding.variations.empty() || !contains(finding.variations.front().name, "param_groups[") ||
      !finding.variations.front().name.ends_with("['lr']")) {
    return std::nullopt;
  }
  Offer offer = keep_in_tensor(finding, clues);
  const auto is_on_gpu = [](const TensorInput& input) {
    return input.facts->device.view().starts_with("cuda");
  };
  if (std::ranges::any_of(compile_at(clues.report.run, finding.charges.front().compile).inputs,
                          is_on_gpu)) {
    offer.why += " Under CUDA graphs, make one tensor on the parameters' device, and fill_() that.";
  }
  return offer;
}

}  // namespace

Remedy tensor_rate() {
  return {"tensor-rate",
          Round::kFewerVersions,
          Preference::kIdiom,
          {},
          for_each_finding(offer_tensor_rate)};
}

}  // namespace compilescope::catalog
