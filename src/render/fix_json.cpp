#include <optional>
#include <string_view>

#include "base/json_writer.h"
#include "render/faster_step.h"
#include "render/fix.h"
#include "render/json.h"
#include "render/patch.h"
#include "render/restart.h"
#include "render/rewrites.h"

namespace compilescope {
namespace {

void write_measurement_fields(JsonWriter& json, const Measurement& measurement) {
  write_totals(json.key("totals"), measurement.totals);
  json.key("ranks").array([&] {
    for (const RankTotals& rank : measurement.ranks) {
      json.object([&] {
        json.field("rank", rank.rank);
        write_totals(json.key("totals"), rank.totals);
      });
    }
  });
  json.field("steps", measurement.steps);
  json.field("timed_runs", measurement.timed_runs);
  write_timing(json, "warmup", measurement.warmup);
  write_timing(json, "step", measurement.step);
}

void write_results(JsonWriter& json, const ResultCheck& results) {
  json.key("results").object([&] {
    json.field("agreement", to_string(results.agreement));
    json.text_field("detail", results.detail);
  });
}

void write_trial(JsonWriter& json, const TrialRecord& trial) {
  json.field("remedies", trial.changes);
  json.field("added", trial.added);
  json.field("dropped", trial.dropped);
  json.field("verdict", to_string(trial.verdict));
  json.field("reason", trial.reason);
  json.field("screened", trial.is_screen);
  write_results(json, trial.results);
  write_measurement_fields(json, trial.measurement);
  json.field("folder", trial.folder);
}

void write_cure(JsonWriter& json, const Change& cure) {
  json.field("id", cure.id);
  json.field("summary", cure.summary);
  json.field("code", cure.code);
  json.field("findings", cure.findings);
  json.text_field("assumption", cure.assumption);
}

void write_rewrite(JsonWriter& json, const Rewrite& rewrite) {
  json.field("kind", rewrite.kind);
  json.field("file", rewrite.file);
  json.field("line", rewrite.line);
  json.text_field("function", rewrite.function);
  json.field("before", rewrite.before);
  json.field("after", rewrite.after);
  json.field("why_safe", rewrite.why_safe);
  json.field("effects", rewrite.effects);
}

void write_leftover(JsonWriter& json, const Leftover& leftover) {
  json.field("id", leftover.finding.id);
  json.field("rule", leftover.finding.rule);
  json.field("title", leftover.finding.title);
  write_location(json.key("location"), leftover.finding.location);
  json.text_field("advice", leftover.advice);
  json.text_field("rewrite", leftover.rewrite);
}

}  // namespace

void write_timing(JsonWriter& json, const std::string& name, const std::optional<Timing>& timing) {
  json.seconds_field(name + "_seconds", timing ? std::optional(timing->seconds) : std::nullopt);
  json.key(name + "_spread");
  if (!timing) {
    json.null();
    return;
  }
  json.object([&] {
    json.seconds_field("low", timing->low);
    json.seconds_field("high", timing->high);
    json.field("samples", timing->samples);
  });
}

std::string fix_json(const FixReport& report) {
  JsonWriter json(3);
  json.object([&] {
    json.field("schema", kFixSchema);
    json.field("command", report.command);
    json.field("objective", report.objective);
    json.field("protection", report.protection);
    json.text_field("torch_version", report.torch_version);
    json.field("ending", to_string(report.ending));
    json.field("runs", report.runs);
    json.text_field("failure", report.failure);
    json.field("stopped_at_step_limit", report.is_stopped_early);
    json.key("before").object([&] { write_measurement_fields(json, report.before); });
    json.key("after").object([&] { write_measurement_fields(json, report.after); });
    json.key("payoff").object([&] {
      json.field("warmup", to_string(report.payoff.warmup));
      json.field("step", to_string(report.payoff.step));
      json.field("break_even_steps", report.payoff.break_even_steps);
    });
    json.objects_field("remedies", report.changes, write_cure);
    json.objects_field("rewrites", rewrites_of(report.changes), write_rewrite);
    json.objects_field("needs_unsafe", report.withheld, write_cure);
    report.changes.empty() ? json.key("results").null() : write_results(json, report.results);
    json.key("now_eager").array([&] {
      for (const Location& line : report.now_eager) {
        write_location(json, line);
      }
    });
    json.objects_field("trials", report.trials, write_trial);
    json.objects_field("remaining", report.leftovers, write_leftover);
    write_restart(json.key("restart"), report);
    write_step(json.key("step"), report);
    json.key("patch");
    report.patch ? json.object([&] { write_patch(json, *report.patch); }) : json.null();
    json.field("notes", report.notes);
  });
  std::string text = json.take();
  return text.ends_with('\n') ? text : text + "\n";
}

}  // namespace compilescope
