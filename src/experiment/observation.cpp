#include "experiment/observation.h"

#include <algorithm>
#include <string_view>
#include <tuple>
#include <utility>

#include "base/containers.h"
#include "base/json_value.h"
#include "base/statistics.h"
#include "experiment/sizes_seen.h"
#include "experiment/step_survey.h"
#include "patch/installed_file.h"
#include "read/recording/events.h"

namespace compilescope {
namespace {

void add_texts(std::map<std::string, std::string>& texts, const JsonValue& object) {
  for (const JsonValue& value : object.items()) {
    texts.emplace(value.key(), value.string_or_empty());
  }
}

void add_target(JobFacts& facts, const JsonValue& event) {
  CompileTarget target{.name = event["name"].string_or_empty(),
                       .is_module = event["kind"].string() == "module",
                       .is_method = event["kind"].string() == "method",
                       .block_class = event["blocks"]["name"].string_or_empty(),
                       .blocks = event["blocks"]["count"].small_integer().value_or(0),
                       .block_share = event["blocks"]["share"].number().value_or(0)};
  for (const JsonValue& argument : event["arguments"].items()) {
    target.arguments.push_back(argument.string_or_empty());
  }
  if (std::ranges::find(facts.targets, target.name, &CompileTarget::name) == facts.targets.end()) {
    facts.targets.push_back(std::move(target));
  }
}

void add_attribute(JobFacts& facts, const JsonValue& seen) {
  using Kind = ModuleAttribute::Kind;
  static const std::map<std::string, Kind> kinds{{"number", Kind::kNumber},
                                                 {"tensor", Kind::kTensor},
                                                 {"parameter", Kind::kParameter},
                                                 {"callable", Kind::kCallable}};
  const auto kind = kinds.find(seen["kind"].string_or_empty());
  ModuleAttribute attribute{.kind = kind == kinds.end() ? Kind::kOther : kind->second,
                            .has_parameters = seen["has_parameters"].boolean().value_or(false)};
  for (const JsonValue& number : seen["numbers"].items()) {
    attribute.numbers.push_back(number.number().value_or(0));
  }
  for (const JsonValue& name : seen["torch_callees"].items()) {
    attribute.torch_callees.push_back(name.string_or_empty());
  }
  for (const JsonValue& place : seen["other_callees"].items()) {
    attribute.other_callees.push_back({place["file"].string_or_empty(),
                                       place["line"].small_integer().value_or(0),
                                       place["function"].string_or_empty()});
  }
  facts.attributes.emplace(seen.key(), std::move(attribute));
}

void add_script(std::vector<Script>& scripts, const JsonValue& files) {
  for (const JsonValue& file : files.items()) {
    const std::string path = file["path"].string_or_empty();
    if (!as_installed(path)) {
      if (std::ranges::count(scripts, std::filesystem::path(path), &Script::path) == 0) {
        scripts.push_back({path, file["line"].small_integer().value_or(0),
                           file["encoding"].string_or_empty(),
                           file["is_in_package"].boolean().value_or(false)});
      }
      return;
    }
  }
}

void add_step_ends(Observation& observation, const JsonValue& ends) {
  std::vector<double> steps;
  double last = 0;
  for (const JsonValue& end : ends.items()) {
    steps.push_back(end.number().value_or(0) - last);
    last += steps.back();
  }
  if (steps.empty()) {
    return;
  }
  // In a short run many steps may have compiled, so the median could be one of those.
  const double steady =
      quantile({steps.begin() + 1, steps.end()}, steps.size() <= 10 ? 0 : 0.5).value_or(0);
  observation.startup_seconds = std::max(observation.startup_seconds.value_or(0),
                                         last - static_cast<double>(steps.size()) * steady);
  if (observation.stepping_processes++ == 0) {
    observation.step_seconds = std::move(steps);
  }
}

void add_peak_memory(std::optional<PeakMemory>& most, const JsonValue& event) {
  const PeakMemory peak{event["host_bytes"].integer().value_or(0),
                        event["device"]["bytes"].integer(),
                        event["device"]["capacity"].integer().value_or(0)};
  if (!most || std::tie(peak.device, peak.host) > std::tie(most->device, most->host)) {
    most = peak;
  }
}

void add_fact(Observation& observation, std::string_view name, const JsonValue& event) {
  JobFacts& facts = observation.facts;
  if (name == "scripts") {
    add_script(observation.scripts, event["files"]);
  } else if (name == "settings") {
    add_texts(facts.settings, event["values"]);
    facts.has_dimension_sources = event["has_dimension_sources"].boolean().value_or(false);
  } else if (name == "target") {
    add_target(facts, event);
  } else if (name == "modules") {
    add_texts(facts.module_of_file, event["by_file"]);
  } else if (name == "attributes") {
    for (const JsonValue& seen : event["by_name"].items()) {
      add_attribute(facts, seen);
    }
  } else if (name == "sizes") {
    add_sizes(facts.sizes, event);
  } else if (name == "optimizers") {
    facts.ignores_zero_gradients = event["keep_stepping"].boolean() == false;
  } else if (name == "returned") {
    add_once(facts.returning_functions, Location{.file = event["file"].string_or_empty(),
                                                 .line = event["line"].small_integer().value_or(0),
                                                 .function = event["name"].string_or_empty()});
  } else if (name == "cure_failed") {
    observation.cure_error = event["error"].string_or_empty();
  } else if (name == "eager_stance") {
    observation.eager_stance = event["name"].string_or_empty();
  } else if (name == "step_ends") {
    add_step_ends(observation, event["seconds"]);
  } else if (name == "peak_memory") {
    add_peak_memory(observation.peak_memory, event);
  } else if (name == "survey" && !observation.survey) {
    observation.survey = read_survey(event);
  } else if (name == "eager_models" && !observation.survey) {
    observation.survey = StepFacts{.eager_models = read_eager_models(event)};
  } else if (name == "doubled_batch") {
    observation.has_doubled_batch = true;
  } else if (name == "step_without_call") {
    ++observation.steps_without_call;
  }
}

}  // namespace

Observation read_observation(const std::filesystem::path& folder) {
  Observation observation;
  for (const ChannelEvents& process : read_channel(folder, "trial")) {
    Results results{.rank = process.file.rank};
    for (const JsonValue& event : process.events) {
      const std::string name = event["event"].string_or_empty();
      add_fact(observation, name, event);
      add_result(results, event);
    }
    if (!results.losses.empty() || !results.outputs.empty()) {
      observation.results.push_back(std::move(results));
    }
  }
  return observation;
}

}  // namespace compilescope
