#include "render/padding.h"

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <string>

#include "base/strings.h"
#include "base/wording.h"
#include "render/json.h"

namespace compilescope {
namespace {

std::string padding_percent(const PaddingOption& option) {
  const double percent = 100 * option.padding_share;
  return percent > 0 && percent < 1 ? "under 1%" : fmt::format("{:.0f}%", percent);
}

// "dimension 1 of input_ids and mask to 14 or 24 (seen: 7 sizes from 9 to 24)"
std::string padded_axis_text(const PaddedAxis& axis, const std::vector<std::int64_t>& buckets) {
  const int leading = axis.dimensions.front().dimension;
  std::vector<std::string> inputs;
  for (std::size_t index = 0; index < axis.dimensions.size(); ++index) {
    const InputDimension& each = axis.dimensions[index];
    std::string name = each.input;
    if (each.dimension != leading) {
      name = fmt::format("dimension {} of {}", each.dimension, name);
    }
    if (const std::int64_t offset = axis.offsets[index]; offset != 0) {
      name += fmt::format(" ({:+})", offset);
    }
    inputs.push_back(name);
  }
  std::string targets;
  for (const std::int64_t bucket : buckets) {
    const char* separator = bucket == buckets.back() ? " or " : ", ";
    targets += (targets.empty() ? "" : separator) + std::to_string(bucket);
  }
  return fmt::format("dimension {} of {} to {} (seen: {} sizes from {} to {})", leading,
                     list_in_words(inputs), targets, axis.sizes, axis.smallest, axis.largest);
}

std::string padding_text(const PaddingPlan& plan) {
  const PaddingOption& chosen = plan.options[plan.chosen];
  std::vector<std::string> axes;
  for (std::size_t index = 0; index < plan.axes.size(); ++index) {
    axes.push_back(padded_axis_text(plan.axes[index], chosen.buckets[index]));
  }
  std::string text =
      fmt::format("pad {}. That takes {}, and over {} {} of the elements are padding",
                  join(axes, ", and "), counted(chosen.versions, "static version"),
                  counted(plan.calls, "call"), padding_percent(chosen));
  if (plan.chosen > 0) {
    text += fmt::format(" ({} with one version)", padding_percent(plan.options.front()));
  }
  return plan.horizon_steps ? fmt::format("{}. It costs least over {}, compiles included.", text,
                                          counted(*plan.horizon_steps, "step"))
                            : text + ".";
}

void write_padded_axis(JsonWriter& json, const PaddedAxis& axis) {
  json.key("dimensions").array([&] {
    for (std::size_t index = 0; index < axis.dimensions.size(); ++index) {
      json.object([&] {
        json.field("input", axis.dimensions[index].input);
        json.field("dimension", axis.dimensions[index].dimension);
        json.field("offset", axis.offsets[index]);
      });
    }
  });
  json.field("sizes", axis.sizes);
  json.field("smallest", axis.smallest);
  json.field("largest", axis.largest);
}

void write_padding_option(JsonWriter& json, const PaddingOption& option) {
  json.field("versions", option.versions);
  json.field("buckets", option.buckets);
  json.field("padding_share", option.padding_share);
}

void write_padding_plan(JsonWriter& json, const PaddingPlan& plan) {
  write_location(json.key("function"), plan.function);
  json.field("calls", plan.calls);
  json.objects_field("axes", plan.axes, write_padded_axis);
  write_padding_option(json, plan.options[plan.chosen]);
  json.field("horizon_steps", plan.horizon_steps);
  json.objects_field("options", plan.options, write_padding_option);
}

}  // namespace

void print_padding(TerminalPage& page, const std::vector<PaddingPlan>& plans) {
  if (plans.empty()) {
    return;
  }
  page.heading("Padding buckets");
  for (const PaddingPlan& plan : plans) {
    page.paragraph(fmt::format("For {}, {}", plan.function.function.str(), padding_text(plan)), 2);
  }
  page.paragraph(
      "Padding changes the results unless it is masked, so it is neither tried nor in the patch. "
      "It goes with dynamic=False, and a larger size than was seen needs a bucket "
      "of its own.",
      2, Tone::kFaint);
}

void write_padding(JsonWriter& json, const std::vector<PaddingPlan>& plans) {
  json.objects_field("padding", plans, write_padding_plan);
}

}  // namespace compilescope
