#include "experiment/step_survey.h"

#include <algorithm>
#include <cstddef>

#include "base/json_writer.h"
#include "experiment/samples.h"
#include "model/runtime.h"

namespace compilescope {
namespace {

constexpr int kMostFollowedSteps = 8;
constexpr int kMostProfiledSteps = 30;
// No page fault takes longer, so system time beyond this is spent on something else.
constexpr double kLongestFaultSeconds = 1e-5;

bool is_set(const JsonValue& flag) {
  return flag.boolean().value_or(false);
}

std::vector<std::string> texts_in(const JsonValue& list) {
  std::vector<std::string> texts(list.items().size());
  std::ranges::transform(list.items(), texts.begin(), &JsonValue::string_or_empty);
  return texts;
}

EagerLine read_line(const JsonValue& line, int steps) {
  const JsonValue& names = line["compiled_names"];
  return {.place = read_location(line["place"]).value_or(Location()),
          .seconds = line["seconds"].number().value_or(0) / steps,
          .computes = is_set(line["computes"]),
          .has_gradient = is_set(line["has_gradient"]),
          .loads_data = is_set(line["loads_data"]),
          .is_traceable = is_set(line["is_traceable"]),
          .compiled_names = names.is_null() ? std::nullopt : std::optional(texts_in(names))};
}

OptimizerFacts read_optimizer(const JsonValue& optimizer) {
  OptimizerFacts facts{optimizer["name"].string_or_empty(), optimizer["module"].string_or_empty(),
                       read_location(optimizer["place"])};
  for (const JsonValue& setting : optimizer["settings"].items()) {
    facts.settings.emplace(setting.key(), setting.boolean());
  }
  return facts;
}

double page_fault_share(const JsonValue& event) {
  const double system = event["system_seconds"].number().value_or(0);
  const double faults = event["page_faults"].number().value_or(0);
  return system > 0 ? std::min(system, faults * kLongestFaultSeconds) /
                          (system + event["user_seconds"].number().value_or(0))
                    : 0;
}

// The profile knows these only as the rest.
void split_rest(StepFacts& facts) {
  StepShare data{"data", "waiting for data"};
  StepShare around{"eager_outside", "eager code around the compiled calls"};
  for (const EagerLine& line : facts.lines) {
    data.seconds += line.loads_data ? line.seconds : 0;
    around.seconds += line.is_traceable && (line.computes || line.has_gradient) ? line.seconds : 0;
  }
  for (StepShare share : {data, around}) {
    StepShare& rest = facts.parts.back();
    share.seconds = std::min(share.seconds, rest.seconds);
    rest.seconds -= share.seconds;
    facts.parts.insert(facts.parts.end() - 1, std::move(share));
  }
}

}  // namespace

std::vector<RecorderExtension> survey_extensions(int first_step, int steps) {
  const int followed = std::min(steps / 3 + 1, kMostFollowedSteps);
  JsonWriter json;
  json.object([&] {
    json.field("first_step", first_step);
    json.field("steps", followed);
  });
  return {
      {"trial.survey", json.take()},
      profiling_extension(std::min(steps - followed, kMostProfiledSteps), first_step + followed)};
}

RecorderExtension eager_models_extension() {
  return {"trial.eager_models"};
}

StepFacts read_survey(const JsonValue& event) {
  const int steps = std::max(event["steps"].small_integer().value_or(1), 1);
  const std::vector<std::string> backends = texts_in(event["backends"]);
  StepFacts facts{.page_fault_share = page_fault_share(event),
                  .callees = texts_in(event["callees"]),
                  .backend = backends.size() == 1 ? backends.front() : "",
                  .named_options = texts_in(event["named_options"]),
                  .works_in_background = is_set(event["works_in_background"]),
                  .needs_gradients = is_set(event["needs_gradients"]),
                  .has_row_major_convolutions = is_set(event["has_row_major_convolutions"]),
                  .is_on_cuda = is_set(event["is_on_cuda"]),
                  .could_use_tf32 = is_set(event["could_use_tf32"])};
  const auto count = static_cast<std::size_t>(steps);
  facts.callees.resize((facts.callees.size() + count - 1) / count);
  for (const JsonValue& line : event["lines"].items()) {
    facts.lines.push_back(read_line(line, steps));
  }
  for (const JsonValue& optimizer : event["optimizers"].items()) {
    facts.optimizers.push_back(read_optimizer(optimizer));
  }
  return facts;
}

std::vector<EagerModel> read_eager_models(const JsonValue& event) {
  std::vector<EagerModel> models;
  for (const JsonValue& seen : event["models"].items()) {
    EagerModel& model =
        models.emplace_back(EagerModel{.name = seen["name"].string_or_empty(),
                                       .calls = seen["calls"].integer().value_or(0),
                                       .seconds = seen["seconds"].number().value_or(0)});
    for (const JsonValue& holder : seen["holders"].items()) {
      model.holders.push_back(
          {holder["name"].string_or_empty(), read_location(holder["place"]).value_or(Location())});
    }
  }
  return models;
}

void add_profile(StepFacts& facts, const Report& report) {
  if (!report.runtime || report.runtime->ranks.empty()) {
    return;
  }
  const RankRuntime& slowest = report.runtime->ranks.front();
  for (const StepPart& part : slowest.parts) {
    facts.parts.push_back(
        {std::string(part.key), std::string(part.label), part.time.or_zero() / 1e6});
  }
  split_rest(facts);
  if (slowest.device) {
    facts.device_share = slowest.device->busy_share;
  }
}

}  // namespace compilescope
