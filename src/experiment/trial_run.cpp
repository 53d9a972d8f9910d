#include "experiment/trial_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/environment.h"
#include "base/error.h"
#include "base/json_writer.h"
#include "base/wording.h"
#include "experiment/original_lines.h"
#include "experiment/step_survey.h"
#include "job/workspace/protection.h"
#include "model/recording.h"
#include "read/evidence.h"
#include "read/trace/graph_lines.h"
#include "rules/diagnose.h"

namespace compilescope {
namespace {

namespace fs = std::filesystem;
using Environment = std::map<std::string, std::string>;

void write_turns(JsonWriter& json, const TurnSpec& turns) {
  json.field("folder", turns.folder.string());
  json.field("leads", turns.leads);
  json.field("first_step", turns.first_step);
  json.field("steps", turns.steps);
}

// Read by the recorder's trial/__init__.py.
std::string options_json(const TrialSpec& spec, const Patch& patch, const Environment& caches) {
  JsonWriter json;
  json.object([&] {
    json.field("code", patch.unplaced_code());
    json.field("skips_backend", spec.depth == Depth::kDynamo);
    json.field("uses_eager_random", spec.uses_eager_random);
    json.field("seed", spec.seed);
    json.field("doubles_batch", spec.doubles_batch);
    json.field("headers", spec.caches ? spec.caches->headers().string() : "");
    json.field("compiles_blocks",
               std::ranges::count(spec.changes, Tradeoff::kOutsideBlocks, &Change::tradeoff) > 0);
    json.field("sampled_steps", spec.sampled_steps);
    json.key("turns");
    spec.turns ? json.object([&] { write_turns(json, *spec.turns); }) : json.null();
    json.key("caches").object([&] {
      for (const auto& [name, value] : caches) {
        json.field(name, value);
      }
    });
  });
  return json.take();
}

RecordSpec record_for(const TrialSpec& spec, const Patch& patch, const TrialCaches& own) {
  RecordSpec record = spec.record;
  record.needs_recorder = true;
  JobSpec& job = record.job;
  job.output_file = record.folder / "output.txt";
  job.will_be_rerun = true;
  if (!spec.keeps_files) {
    job.workspace = {.kept = {record.folder, own.root()}, .files = patch.contents()};
    job.environment["COMPILESCOPE_TRIAL"] = "1";
    if (spec.turns) {
      job.workspace->kept.push_back(spec.turns->folder);
    }
  }
  if (environment_value("PYTHONHASHSEED").empty()) {
    job.environment.emplace("PYTHONHASHSEED", std::to_string(spec.seed));
  }
  for (const Change& change : spec.changes) {
    if (change.code.empty()) {
      job.environment.insert(change.environment.begin(), change.environment.end());
    }
  }
  const Environment caches = spec.keeps_caches ? Environment() : own.environment();
  job.environment.insert(caches.begin(), caches.end());
  record.extensions.insert(record.extensions.begin(), {"trial", options_json(spec, patch, caches)});
  if (spec.depth == Depth::kEager) {
    record.extensions.push_back({"eager"});
  }
  return record;
}

std::string failure_of(const TrialRun& run) {
  if (!run.observation.cure_error.empty()) {
    return "the fix's own code raised " + run.observation.cure_error;
  }
  if (run.job.ending == JobEnding::kTimedOut) {
    return "the job was still running after " + format_duration(run.job.seconds);
  }
  if (run.job.exit_status == 0) {
    return "";
  }
  const std::string refusals = describe_refusals(run.job.refused_writes);
  const std::string refusal = refusals.empty() ? "" : "; " + refusals;
  for (const Process& process : run.report.run.processes) {
    if (process.recording && process.recording->uncaught_exception) {
      return "the job raised " + headline(*process.recording->uncaught_exception) + refusal;
    }
  }
  return fmt::format("the job exited with status {}{}", run.job.exit_status, refusal);
}

void read_report(TrialRun& run, const Patch& seen, const fs::path& part) {
  GraphLines lines;
  Run evidence;
  try {
    evidence = read_evidence({part.string()}, {.store = &lines});
  } catch (const Error&) {
    return;  // A job may die before its first compile. Callers see that there is no process.
  }
  const auto origin_of = [&](const Location& place) {
    const EditedFile* file = seen.find(place.file);
    return file == nullptr ? EditedFile::Origin{place.line} : file->origin_of(place.line);
  };
  JobFacts& facts = run.observation.facts;
  for (Location place : lines.captured_in(evidence)) {
    const EditedFile::Origin origin = origin_of(place);
    place.line = origin.is_new ? 0 : origin.line;
    facts.captured_lines.insert(std::move(place));
  }
  for (Location& function : facts.returning_functions) {
    function.line = origin_of(function).line;
  }
  for (auto& [name, attribute] : facts.attributes) {
    for (Location& function : attribute.other_callees) {
      function.line = origin_of(function).line;
    }
  }
  restore_original_lines(evidence, seen);
  run.report = diagnose(std::move(evidence));
  if (std::optional<StepFacts>& survey = run.observation.survey) {
    add_profile(*survey, run.report);
    restore_original_lines(*survey, seen);
  }
}

}  // namespace

double time_limit_after(double seconds, double at_least) {
  constexpr double kPatienceFactor = 5;
  return std::max(at_least, kPatienceFactor * seconds);
}

TrialRun run_trial(const TrialSpec& spec) {
  const TrialCaches caches = spec.caches ? *spec.caches : TrialCaches();
  TrialRun run{.folder = spec.record.folder, .depth = spec.depth, .caches = spec.caches};
  try {
    run.patch = Patch(spec.changes, spec.scripts);
  } catch (const Error& error) {  // It must not cost the user what other trials found.
    run.failure = fmt::format("its patch cannot be made, as {}", error.what());
    return run;
  }
  // Only a workspace can show a job other files than the user's.
  run.saw_patched_files = protection_in_force().way != Way::kNone;
  const Patch seen = run.saw_patched_files ? run.patch : Patch(spec.changes, {});
  if (!run.saw_patched_files && !seen.contents().empty()) {
    run.failure = "an edit can be tried only where your files are protected";
    return run;
  }
  fs::create_directories(run.folder);
  const RecordResult recorded = record_job(record_for(spec, seen, caches));
  run.job = recorded.job;
  run.observation = read_observation(recorded.part);
  // The first run finds the scripts, and with them the library edits of an earlier patch.
  read_report(run, spec.changes.empty() ? Patch({}, run.observation.scripts) : seen, recorded.part);
  run.failure = failure_of(run);
  return run;
}

}  // namespace compilescope
