#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "base/containers.h"
#include "base/strings.h"
#include "base/wording.h"
#include "render/faster_step.h"
#include "render/fix.h"
#include "render/patch.h"
#include "render/restart.h"
#include "render/rewrites.h"

namespace compilescope {
namespace {

constexpr std::size_t kLeftoversShown = 5;
constexpr std::size_t kVerdictWidth = 17;

using Row = std::vector<std::string>;

std::string count_text(const std::optional<std::int64_t>& count) {
  return count ? std::to_string(*count) : "unknown";
}

std::string timing_text(const Measurement& side, const std::optional<Timing>& timing) {
  if (!timing) {
    return "unknown";
  }
  const std::string middle = format_duration(timing->seconds);
  return side.timed_runs == 1 ? middle
                              : fmt::format("{} ({} to {})", middle, format_duration(timing->low),
                                            format_duration(timing->high));
}

Row timing_row(std::string name, const Measurement& was, const Measurement& is,
               std::optional<Timing> Measurement::* time, Speed speed) {
  const std::optional<Timing>& before = was.*time;
  const std::optional<Timing>& after = is.*time;
  Row row{std::move(name), timing_text(was, before), timing_text(is, after), ""};
  switch (speed) {
    case Speed::kFaster:
      row[3] = fmt::format("{:.1f}× faster", before->seconds / after->seconds);
      break;
    case Speed::kSlower:
      row[3] = fmt::format("{:.1f}× slower", after->seconds / before->seconds);
      break;
    case Speed::kNoDifference: row[3] = "no measurable difference"; break;
    case Speed::kUnknown:
      if (before && after) {
        row[3] = is.timed_runs == 1 ? "timed once" : "too few steps to tell";
      }
      break;
  }
  return row;
}

void print_table(TerminalPage& page, const Measurement& was, const Measurement& is,
                 const Payoff& payoff) {
  constexpr std::array kCounts{std::pair{"Compiles", &Totals::compiles},
                               std::pair{"Recompiles", &Totals::recompiles},
                               std::pair{"Lines that break", &Totals::break_sites},
                               std::pair{"Eager functions", &Totals::eager_frames},
                               std::pair{"Limit hits", &Totals::limit_hits},
                               std::pair{"Operators compiled", &Totals::captured_ops}};
  std::vector<Row> rows;
  for (const auto& [name, count] : kCounts) {
    const auto before = was.totals.*count;
    const auto after = is.totals.*count;
    if (before != 0 || after != 0) {
      rows.push_back({name, count_text(before), count_text(after), ""});
    }
  }
  rows.push_back(timing_row("Warm-up", was, is, &Measurement::warmup, payoff.warmup));
  rows.push_back(timing_row("Steady step", was, is, &Measurement::step, payoff.step));
  page.table({{""}, {"Before"}, {"After"}, {""}}, rows);
}

void print_now_eager(TerminalPage& page, const std::vector<Location>& lines) {
  std::map<std::pair<std::string, std::string>, std::vector<int>> by_function;
  for (const Location& line : lines) {
    by_function[{portable_path(line.file), line.function.str()}].push_back(line.line);
  }
  std::vector<std::string> places;
  for (auto& [function, numbers] : by_function) {
    sort_unique(numbers);
    places.push_back(
        fmt::format("{} ({}:{})", function.second, function.first, format_ranges(numbers)));
  }
  if (!places.empty()) {
    page.paragraph(list_in_words(places, 6) + ".", 0, Tone::kPlain,
                   {"Now runs eagerly: ", Tone::kWarning});
  }
}

void print_results(TerminalPage& page, const ResultCheck& results) {
  const std::map<Agreement, Span> labels{
      {Agreement::kSame, {"Same results: ", Tone::kGood}},
      {Agreement::kDifferent, {"Other results: ", Tone::kBad}},
      {Agreement::kNotVerified, {"Results not verified: ", Tone::kWarning}}};
  page.paragraph(results.detail + ".", 0, Tone::kPlain, labels.at(results.agreement));
}

void print_assumption(TerminalPage& page, const Change& change, std::size_t indent) {
  if (!change.assumption.empty()) {
    page.paragraph(change.assumption, indent, Tone::kPlain, {"Assumes: ", Tone::kWarning});
  }
}

void print_kept(TerminalPage& page, const std::vector<Change>& changes) {
  std::vector<std::pair<const Change*, int>> sites;
  for (const Change& cure : changes) {
    const auto same = std::ranges::find_if(sites, [&](const auto& entry) {
      return entry.first->summary == cure.summary && entry.first->assumption == cure.assumption;
    });
    ++(same == sites.end() ? sites.emplace_back(&cure, 0) : *same).second;
  }
  for (const auto& [cure, count] : sites) {
    page.paragraph(cure->summary + (count > 1 ? fmt::format(" ({} places)", count) : ""), 0,
                   Tone::kStrong, {"Kept: ", Tone::kGood});
    print_assumption(page, *cure, 6);
  }
}

void print_remaining_breaks(TerminalPage& page, const std::vector<Leftover>& leftovers) {
  std::vector<std::string> places;
  for (const Leftover& leftover : leftovers) {
    if (leftover.finding.break_kind && leftover.finding.location) {
      add_once(places, short_place(*leftover.finding.location));
    }
  }
  if (!places.empty()) {
    page.paragraph(list_in_words(places, 6) + ".", 0, Tone::kPlain,
                   {"Still breaks at: ", Tone::kWarning});
  }
}

void print_outcome(TerminalPage& page, const FixReport& report) {
  print_kept(page, report.changes);
  if (report.restart) {
    print_restarts(page, *report.restart);
    print_results(page, report.results);
    return;
  }
  page.blank_line();
  print_table(page, report.before, report.after, report.payoff);
  page.blank_line();
  print_results(page, report.results);
  if (const auto steps = report.payoff.break_even_steps) {
    page.paragraph(fmt::format("{} after about {}.",
                               report.payoff.step == Speed::kSlower
                                   ? "Each step is slower, so this stops paying"
                                   : "The warm-up is longer, so this pays",
                               counted(*steps, "step")));
  } else if (report.payoff.step == Speed::kSlower) {
    page.paragraph("Each step is slower, and no shorter warm-up was measured to pay for that.", 0,
                   Tone::kWarning);
  } else if (report.before.timed_runs == 1 && report.after.timed_runs == 1) {
    const bool looks_slower = report.apparent_payoff.step == Speed::kSlower;
    page.paragraph(fmt::format("{}One run of each side is no claim of speed: --repeat 3 makes one, "
                               "with its spread.",
                               looks_slower ? "The steady step looks slower. " : ""),
                   0, looks_slower ? Tone::kWarning : Tone::kFaint);
  }
  print_now_eager(page, report.now_eager);
  print_remaining_breaks(page, report.leftovers);
}

void print_step_outcome(TerminalPage& page, const FixReport& report) {
  print_loss_by_compiling(page, *report.step);
  print_kept(page, report.changes);
  print_step_gain(page, report);
  if (!report.changes.empty()) {
    print_results(page, report.results);
  }
  print_step_profile(page, *report.step);
}

std::string no_cure_sentence(const FixReport& report) {
  const std::string compiles = counted(report.before.totals.compiles.value_or(0), "compile");
  if (report.ending != FixEnding::kComplete) {
    return fmt::format("No fix was found so far for the job's {}.", compiles);
  }
  if (report.is_given) {
    return "The patch did not pass its trial.";
  }
  if (!report.trials.empty()) {
    return fmt::format("No fix passed its trial, so there is no patch. The job still {}.",
                       report.failure.empty() ? "makes " + compiles : "fails");
  }
  if (!report.withheld.empty()) {
    return fmt::format("No fix applies without --unsafe, so there is no patch. The job makes {}.",
                       compiles);
  }
  if (!report.leftovers.empty() || !report.failure.empty()) {
    return fmt::format("No fix applies to this job's findings, so there is no patch. It makes {}.",
                       compiles);
  }
  return fmt::format("Nothing to fix{}: {} in {}, and no findings.",
                     report.is_stopped_early ? " so far" : "", compiles,
                     counted(report.before.steps, "step"));
}

void print_no_cure(TerminalPage& page, const FixReport& report) {
  page.paragraph(no_cure_sentence(report), 0, Tone::kStrong);
  if (report.restart) {
    print_restarts(page, *report.restart);
  }
  if (report.is_given && !report.trials.empty() &&
      report.trials.front().verdict != TrialVerdict::kCrashed) {
    const TrialRecord& trial = report.trials.front();
    page.blank_line();
    print_table(page, report.before, trial.measurement, {});
    page.blank_line();
    print_results(page, trial.results);
  }
  if (report.is_stopped_early && !report.is_given) {
    page.paragraph(
        fmt::format("The job was stopped after {}, so a later recompile was not seen. Give more "
                    "--steps, or record the whole job with `compilescope run` and give --from.",
                    counted(report.before.steps, "step")),
        0, Tone::kWarning);
  }
}

void print_trials(TerminalPage& page, const std::vector<TrialRecord>& trials) {
  if (!trials.empty()) {
    page.heading("Trials");
  }
  for (const TrialRecord& trial : trials) {
    const Tone tone = trial.verdict == TrialVerdict::kKept     ? Tone::kGood
                      : trial.verdict == TrialVerdict::kNoGain ? Tone::kFaint
                                                               : Tone::kBad;
    page.paragraph(trial_sentence(trial) + (trial.is_screen ? " (Dynamo alone)" : ""), 2,
                   Tone::kPlain,
                   {fmt::format("{:<{}}", to_string(trial.verdict), kVerdictWidth), tone});
  }
}

void print_withheld(TerminalPage& page, const std::vector<Change>& changes) {
  if (changes.empty()) {
    return;
  }
  page.heading("Not tried without --unsafe");
  for (const Change& change : changes) {
    page.paragraph(fmt::format("{}: {}", change.id, change.summary), 2);
    print_assumption(page, change, 4);
  }
  page.blank_line();
  page.paragraph("If that holds for your job, run `compilescope fix` again with --unsafe.", 2);
}

void print_leftovers(TerminalPage& page, const std::vector<Leftover>& leftovers) {
  if (!leftovers.empty()) {
    page.heading("Left for you to rewrite (not tested)");
  }
  for (std::size_t i = 0; i < std::min(leftovers.size(), kLeftoversShown); ++i) {
    const Leftover& leftover = leftovers[i];
    page.paragraph(leftover.finding.title, 2, Tone::kPlain, {fmt::format("{}. ", i + 1)});
    if (const auto& line = leftover.finding.location) {
      page.line({{short_place(*line) + " │ ", Tone::kFaint},
                 {std::string(trim(line->code)), Tone::kCode}},
                7);
    }
    page.paragraph(leftover.advice, 5);
    if (!leftover.rewrite.empty()) {
      page.code(leftover.rewrite, 7);
    }
    page.blank_line();
  }
  if (leftovers.size() > kLeftoversShown) {
    page.paragraph(fmt::format("{} more are in fix.json.", leftovers.size() - kLeftoversShown), 2);
  }
}

void print_lines_to_add(TerminalPage& page, const PatchRecord& patch) {
  page.heading("What to add");
  page.paragraph(
      "No file of yours runs before torch.compile, so there is none to patch. Run these lines "
      "before the first torch.compile:");
  page.blank_line();
  page.code(patch.lines, 2);
  page.blank_line();
  if (!patch.environment.empty()) {
    page.paragraph("Or set these variables, which did the same in a trial of their own:");
  }
  for (const auto& [name, value] : patch.environment) {
    page.code(fmt::format("export {}={}", name, shell_words({value})), 2);
  }
}

void print_diff(TerminalPage& page, std::string_view diff) {
  while (!diff.empty()) {
    const std::string_view line = consume_line(diff);
    const Tone tone = line.starts_with('+')   ? Tone::kGood
                      : line.starts_with('-') ? Tone::kBad
                                              : Tone::kFaint;
    page.line({{std::string(trim_end(line)), tone}}, 2);
  }
  page.blank_line();
}

void print_modules(TerminalPage& page, const PatchRecord& patch, bool shows_library_edits) {
  std::vector<std::string> others = patch.modules;
  std::erase(others, patch.library_module);
  if (!others.empty()) {
    page.paragraph(fmt::format("The patch writes {}.", list_in_words(others)));
  }
  if (patch.library_files.empty()) {
    return;
  }
  page.paragraph(
      fmt::format("No installed file is changed: the patch writes {}, which edits {} on "
                  "import. {} has the same edits, to send to the library{}",
                  patch.library_module, list_in_words(patch.library_files), patch.upstream_file,
                  shows_library_edits ? ":" : "."));
  page.blank_line();
  if (shows_library_edits) {
    print_diff(page, patch.upstream_diff);
  }
}

void print_patch(TerminalPage& page, const PatchRecord& patch, bool has_shown_rewrites) {
  page.heading("Patch");
  print_diff(page, patch.diff);
  print_modules(page, patch, !has_shown_rewrites);
  page.paragraph(patch.proof_detail + ".", 0, Tone::kPlain,
                 patch.proof == Proof::kPassed ? Span{"Proved: ", Tone::kGood}
                                               : Span{"Not proved: ", Tone::kWarning});
  if (patch.is_applied) {
    page.paragraph(fmt::format("Applied to {}.", list_in_words(patch.files)));
  } else {
    page.line({{"Apply it: "}, {apply_command(patch), Tone::kCode}});
  }
}

}  // namespace

std::string trial_sentence(const TrialRecord& trial) {
  if (trial.dropped.empty()) {
    return fmt::format("{}: {}", list_in_words(trial.added), trial.reason);
  }
  return fmt::format("without {}: {}, so it {}", list_in_words(trial.dropped), trial.reason,
                     trial.verdict == TrialVerdict::kKept ? "goes" : "stays");
}

std::string fix_text(const FixReport& report, TerminalStyle style) {
  TerminalPage page(style);
  page.paragraph(
      fmt::format("{} · torch {} · {} of {}", shell_words(report.command), report.torch_version,
                  counted(report.runs, "run"), counted(report.after.steps, "step")),
      0, Tone::kFaint);
  page.blank_line();
  if (report.ending != FixEnding::kComplete) {
    page.paragraph(fmt::format("{} This is what was learned until then.",
                               report.ending == FixEnding::kInterrupted ? "Interrupted."
                                                                        : "The budget ran out."),
                   0, Tone::kWarning);
  }
  if (!report.failure.empty()) {
    page.paragraph(report.failure + ".", 0, Tone::kPlain,
                   {"It fails only when compiled: ", Tone::kBad});
  }
  if (report.step) {
    print_step_outcome(page, report);
  } else {
    report.changes.empty() ? print_no_cure(page, report) : print_outcome(page, report);
  }
  const std::vector<Rewrite> rewrites = rewrites_of(report.changes);
  print_rewrites(page, rewrites);
  print_trials(page, report.trials);
  print_withheld(page, report.withheld);
  print_leftovers(page, report.leftovers);
  if (report.patch && !report.patch->file.empty()) {
    print_patch(page, *report.patch, !rewrites.empty());
  }
  if (report.patch && report.patch->has_unplaced_lines) {
    print_lines_to_add(page, *report.patch);
  }
  if (report.restart) {
    print_deployment(page, report);
  }
  for (const std::string& note : report.notes) {
    page.paragraph(note, 0, Tone::kWarning);
  }
  return page.text();
}

}  // namespace compilescope
