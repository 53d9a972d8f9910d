#pragma once

// What `compilescope fix` tries, and what it learns.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/change.h"
#include "model/report.h"
#include "model/speed.h"
#include "model/step_outcome.h"

namespace compilescope {

inline constexpr int kFixSchema = 1;

enum class TrialVerdict : std::uint8_t {
  kKept,
  kNoGain,
  kSlower,
  kCrashed,
  kChangedResults,
  kLessCompiled,
};

enum class Agreement : std::uint8_t { kSame, kDifferent, kNotVerified };

struct ResultCheck {
  Agreement agreement = Agreement::kNotVerified;
  std::string detail;  // A clause: "the losses of 8 steps are identical".
};

// One configuration of the job, over the runs that it had.
struct Measurement {
  Totals totals;
  std::vector<RankTotals> ranks;
  int steps = 0;
  int timed_runs = 0;
  std::optional<Timing> compiling;
  std::optional<Timing> warmup;  // With the steps that compiled late. The range is over runs.
  std::optional<Timing> step;    // The median steady step. The range is between the quartiles.
};

struct Payoff {
  Speed warmup = Speed::kUnknown;
  Speed step = Speed::kUnknown;
  // Where one is faster and the other slower: the step at which they cancel.
  std::optional<std::int64_t> break_even_steps;
};

struct TrialRecord {
  std::vector<std::string> changes;  // The ids of all that were switched on.
  std::vector<std::string> added;    // Those that were on trial,
  std::vector<std::string> dropped;  // or the one that was left out to see if it is needed.
  TrialVerdict verdict = TrialVerdict::kNoGain;
  std::string reason;
  ResultCheck results;
  bool is_screen = false;  // It ran with Dynamo alone, and so has no times.
  Measurement measurement;
  std::string folder;
};

// Trouble that no cure removed, and the edit that would.
struct Leftover {
  Finding finding;
  std::string advice;
  std::string rewrite;  // Python that takes the place of the finding's line; may be empty.
};

enum class Proof : std::uint8_t { kPassed, kFailed, kNotRun };

struct PatchRecord {
  std::string file;                  // Empty where no file is edited.
  std::string script;                // The first of `files` that gets `lines`, or else the first.
  std::vector<std::string> files;    // Relative to `directory`.
  std::string directory;             // Empty for the folder in which the command ran.
  std::vector<std::string> modules;  // Those of `files` that compilescope wrote whole.
  std::string diff;                  // To be shown: it leaves out `modules`.
  // The one of `modules` that edits libraries as they are imported; empty without such edits.
  std::string library_module;
  std::vector<std::string> library_files;  // "transformers/cache_utils.py"
  std::string upstream_file;               // The same edits, as a diff of `library_files`.
  std::string upstream_diff;
  std::string lines;                               // What is to run before the first torch.compile.
  bool has_unplaced_lines = false;                 // No file of the user's could take them.
  std::map<std::string, std::string> environment;  // Empty unless it does all that the lines do.
  Proof proof = Proof::kNotRun;
  std::string proof_detail;
  bool is_applied = false;
};

// One kind of start under `--for restart`.
struct StartFigures {
  int number = 1;  // Of the first start that these figures are for.
  // From the first torch.compile to the last step, less what steady steps take.
  std::optional<Timing> warmup;
  std::int64_t traced = 0;  // Compiles.
  std::int64_t missed = 0;  // Those that did work which a cache could have held.
  double compile_seconds = 0;
};

// A start that was made to catch a cure giving a stale or wrong result.
struct RestartCheck {
  std::string id;        // "edited-source"
  std::string occasion;  // "after an edit to train.py:12"
  ResultCheck results;
};

// One reason why a restart still compiles.
struct RestartMiss {
  std::string cause;  // As in `diff`.
  std::string detail;
  std::string advice;
  std::int64_t compiles = 0;
  std::optional<double> seconds;
};

struct RestartSummary {
  StartFigures first;
  StartFigures plain;
  std::optional<StartFigures> cured;
  Speed speed = Speed::kUnknown;  // Of `cured` against `plain`.
  bool has_cacheable_graphs = false;
  bool has_lasting_cache = false;  // Then `cured` had an empty temporary folder.
  std::string portable_file;       // Below the cache's root: "train/portable.zip". May be empty.
  std::vector<RestartCheck> checks;
  std::vector<RestartMiss> misses;
};

enum class FixEnding : std::uint8_t { kComplete, kOutOfTime, kInterrupted };

struct FixReport {
  std::vector<std::string> command;
  std::string objective;
  bool is_given = false;  // The one change was the user's, and there was no search.
  std::string protection;
  std::string torch_version;
  std::string folder;
  FixEnding ending = FixEnding::kComplete;
  int runs = 0;
  std::string failure;            // Of a job that fails only when it is compiled, as a clause.
  bool is_stopped_early = false;  // The job had more steps than were run.
  Measurement before;
  Measurement after;  // The same as `before` where nothing was kept.
  Payoff payoff;
  Payoff apparent_payoff;  // What times that are too few for a claim suggest.
  std::vector<TrialRecord> trials;
  std::vector<Change> changes;   // Those that were kept.
  std::vector<Change> withheld;  // Those that only --unsafe would try.
  ResultCheck results;
  std::vector<Location> now_eager;  // Lines that the changes took out of the graphs on purpose.
  std::vector<Leftover> leftovers;
  std::optional<RestartSummary> restart;
  std::optional<StepOutcome> step;
  std::optional<PatchRecord> patch;
  std::vector<std::string> notes;
};

std::string_view to_string(TrialVerdict verdict);
std::string_view to_string(Agreement agreement);
std::string_view to_string(Proof proof);
std::string_view to_string(FixEnding ending);

}  // namespace compilescope
