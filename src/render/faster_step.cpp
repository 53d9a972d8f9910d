#include "render/faster_step.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "base/wording.h"
#include "render/padding.h"

namespace compilescope {
namespace {

constexpr double kLeastShownShare = 0.01;
constexpr double kLeastShownGain = 0.03;
constexpr double kLargeDataShare = 0.1;
// Two warm-ups of the same job differ by this much.
constexpr double kLeastAddedWarmupShare = 0.05;

// "1.52× faster (1.41 to 1.64)"
std::string speedup_text(const Speedup& speedup) {
  const bool is_faster = speedup.ratio >= 1;
  const std::string factor = fmt::format(
      "{:.2f}× {}", is_faster ? speedup.ratio : 1 / speedup.ratio, is_faster ? "faster" : "slower");
  if (!speedup.interval) {
    return factor + " (timed once)";
  }
  const auto [low, high] = *speedup.interval;
  if (!speedup.is_gain() && !speedup.is_loss()) {
    return fmt::format("no measurable difference ({:.2f}× to {:.2f}× as fast)", low, high);
  }
  return fmt::format("{} ({:.2f} to {:.2f})", factor, is_faster ? low : 1 / high,
                     is_faster ? high : 1 / low);
}

std::optional<double> total_seconds(const StepSide& side, int horizon) {
  if (!side.warmup_seconds || !side.step) {
    return std::nullopt;
  }
  return *side.warmup_seconds + horizon * side.step->seconds;
}

bool is_never_repaid(const StepOutcome& step) {
  return step.horizon && step.compiling && step.compiling->break_even_step() > *step.horizon;
}

bool is_eager_faster(const StepOutcome& step) {
  return step.compiling && (step.was_compiled ? step.compiling->speedup.is_loss()
                                              : step.compiling->speedup.ratio < 1);
}

void print_sides(TerminalPage& page, const StepOutcome& step, const StepComparison& times) {
  std::vector<std::vector<std::string>> rows;
  const auto add_row = [&](std::string name, const auto& cell, std::string remark = "") {
    rows.push_back({std::move(name), cell(times.before), cell(times.after), std::move(remark)});
  };
  add_row(
      "Steady step", [](const StepSide& side) { return format_duration(side.step_seconds()); },
      speedup_text(times.speedup));
  add_row(
      "Warm-up", [](const StepSide& side) { return format_duration(side.warmup_seconds); },
      times.added_warmup_seconds() ? "timed once" : "");
  add_row(step.is_on_gpu ? "Peak GPU memory" : "Peak memory", [](const StepSide& side) {
    return side.peak_memory_bytes ? format_bytes(*side.peak_memory_bytes) : "unknown";
  });
  if (step.horizon) {
    add_row("In all, for " + counted(*step.horizon, "step"), [&](const StepSide& side) {
      return format_duration(total_seconds(side, *step.horizon));
    });
  }
  page.blank_line();
  page.table({{""}, {"Before"}, {"After"}, {""}}, rows);
  page.blank_line();
}

std::string payback_sentence(const StepComparison& times) {
  const std::optional<double> added = times.added_warmup_seconds();
  if (!added) {
    return "The warm-up with empty caches was not timed: give a larger --budget or --time-limit.";
  }
  if (!times.speedup.is_gain()) {
    return "The gain is in the warm-up.";
  }
  if (*added <= kLeastAddedWarmupShare * *times.before.warmup_seconds) {
    return *added < 0 ? "It adds no warm-up, so it pays at once."
                      : "It adds next to no warm-up, so it pays at once.";
  }
  return fmt::format("It adds {} of warm-up, which is paid back after about {}.",
                     format_duration(added), counted(*times.break_even_step(), "step"));
}

std::string compiling_text(const StepComparison& times) {
  if (std::abs(times.speedup.ratio - 1) < kLeastShownGain) {
    return "the step takes about as long.";
  }
  const std::optional<std::int64_t> repaid = times.break_even_step();
  return fmt::format("{}{}.", speedup_text(times.speedup),
                     repaid ? ", which pays after about " + counted(*repaid, "step") : "");
}

std::string method_sentence(const StepOutcome& step, const Speedup& speedup) {
  return fmt::format("The range is a 95% interval, from {} of fresh runs {}.",
                     counted(speedup.pairs, "pair"),
                     step.took_turns ? "that took turns" : "one after the other");
}

std::string no_gain_sentence(const FixReport& report) {
  if (report.step->is_too_short) {
    return fmt::format(
        "The job has only {}, too few to time, so nothing was tried. Let it run for 20 or more.",
        counted(report.before.steps, "step"));
  }
  if (report.ending != FixEnding::kComplete) {
    return "No gain was confirmed so far, so there is no patch.";
  }
  if (report.is_given) {
    return "The patch did not pass its trial.";
  }
  return report.trials.empty()
             ? fmt::format("The profile shows nothing worth a trial{}, so there is no patch.",
                           report.withheld.empty() ? "" : " without --unsafe")
             : "No change was measured to help, so there is no patch.";
}

void write_comparison(JsonWriter& json, const std::optional<StepComparison>& times,
                      const StepSide& unchanged) {
  const StepComparison sides = times.value_or(StepComparison{.before = unchanged});
  const std::optional<Interval>& interval = sides.speedup.interval;
  json.field("ratio", times ? std::optional(sides.speedup.ratio) : std::nullopt);
  json.field("low", interval ? std::optional(interval->low) : std::nullopt);
  json.field("high", interval ? std::optional(interval->high) : std::nullopt);
  json.field("pairs", sides.speedup.pairs);
  json.seconds_field("before_seconds", sides.before.step_seconds());
  json.seconds_field("after_seconds", sides.after.step_seconds());
  json.seconds_field("added_warmup_seconds", sides.added_warmup_seconds());
  json.field("break_even_step", sides.break_even_step());
  json.field("peak_memory_before_bytes", sides.before.peak_memory_bytes);
  json.field("peak_memory_after_bytes", sides.after.peak_memory_bytes);
}

}  // namespace

void print_loss_by_compiling(TerminalPage& page, const StepOutcome& step) {
  if (is_eager_faster(step)) {
    const StepComparison& times = *step.compiling;
    page.paragraph(
        fmt::format("a step takes {} in eager mode and {} compiled, {}.",
                    format_duration(times.before.step_seconds()),
                    format_duration(times.after.step_seconds()), speedup_text(times.speedup)),
        0, Tone::kStrong,
        {times.speedup.is_loss() ? "Eager mode is faster: " : "Eager mode looks faster: ",
         Tone::kWarning});
  } else if (is_never_repaid(step)) {
    page.paragraph(
        fmt::format("it takes {}, which is paid back after about {}, and the job has {}.",
                    format_duration(step.compiling->added_warmup_seconds()),
                    counted(*step.compiling->break_even_step(), "step"), *step.horizon),
        0, Tone::kStrong, {"Compiling does not pay: ", Tone::kWarning});
  }
  page.blank_line();
}

void print_step_gain(TerminalPage& page, const FixReport& report) {
  const StepOutcome& step = *report.step;
  if (report.changes.empty()) {
    page.paragraph(no_gain_sentence(report), 0, Tone::kStrong);
  }
  if (step.gain && (!report.changes.empty() || report.is_given)) {
    print_sides(page, step, *step.gain);
  }
  if (step.gain && !report.changes.empty()) {
    page.paragraph(payback_sentence(*step.gain));
    page.paragraph(method_sentence(step, step.gain->speedup), 0, Tone::kFaint);
  }
}

void print_step_profile(TerminalPage& page, const StepOutcome& step) {
  std::vector<StepShare> shares = step.shares;
  std::ranges::stable_sort(shares, std::greater(), &StepShare::seconds);
  const StepFacts profile{.parts = shares};
  std::vector<std::vector<std::string>> rows;
  for (const StepShare& share : shares) {
    if (const double part = profile.share_of({share.part}); part >= kLeastShownShare) {
      rows.push_back({share.label, fmt::format("{:.0f}%", 100 * part)});
    }
  }
  if (!rows.empty()) {
    page.heading("Where the unchanged step goes");
    page.table({{""}, {"", true}}, rows);
    page.blank_line();
  }
  if (step.device_share) {
    page.paragraph(fmt::format("The GPU is busy for {:.0f}% of it.", 100 * *step.device_share), 2);
  }
  if (profile.share_of({"data"}) >= kLargeDataShare) {
    page.paragraph("No compile shortens the wait for data: give the DataLoader more num_workers.",
                   2, Tone::kWarning);
  }
  if (step.was_compiled && step.compiling && !is_eager_faster(step)) {
    page.paragraph("Compiled as it is, against eager mode: " + compiling_text(*step.compiling), 2);
  }
  print_padding(page, step.padding);
}

void write_step(JsonWriter& json, const FixReport& report) {
  if (!report.step) {
    json.null();
    return;
  }
  const StepOutcome& step = *report.step;
  json.object([&] {
    write_comparison(json, step.gain, step.unchanged);
    json.field("horizon", step.horizon);
    json.field("was_compiled", step.was_compiled);
    json.field("took_turns", step.took_turns);
    json.field("on_gpu", step.is_on_gpu);
    json.field("device_busy_share", step.device_share);
    json.objects_field("shares", step.shares, [&](const StepShare& share) {
      json.field("part", share.part);
      json.seconds_field("seconds", share.seconds);
    });
    json.key("compiling");
    step.compiling ? json.object([&] { write_comparison(json, step.compiling, {}); }) : json.null();
    write_padding(json, step.padding);
  });
}

}  // namespace compilescope
