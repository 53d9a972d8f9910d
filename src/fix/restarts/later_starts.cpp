#include "fix/restarts/later_starts.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>
#include <vector>

#include "base/strings.h"
#include "input/file.h"
#include "remedies/fast_restart.h"
#include "rules/caches/outcome.h"

namespace compilescope {

LaterStarts::LaterStarts(Referee& referee, Changes changes)
    : referee_(referee), changes_(std::move(changes)) {
  const JobFacts& facts = first_start().observation.facts;
  caches_ = has_fast_restart(facts, kLastingCacheModule) ? Caches::kLastingOnly : Caches::kAsLeft;
  // With a job id, PyTorch makes dynamic what differed between two starts.
  const auto job_id = facts.settings.find("torch.compiler.config.job_id");
  if (job_id != facts.settings.end() && job_id->second != "None" &&
      figures_of(restart()).missed > 0) {
    ++number_;
  }
}

Variant LaterStarts::variant(int number) const {
  return {.changes = changes_, .start = {.caches = caches_, .seed = number - 1}};
}

const TrialRun& LaterStarts::at(int number) const {
  return referee_.run(
      variant(number),
      fmt::format("start {} of the {} job{}", number, changes_.empty() ? "unchanged" : "changed",
                  has_lasting_cache() ? ", with an empty temporary folder" : ""));
}

StartFigures LaterStarts::figures(int runs) const {
  std::vector<Timing> samples;
  for (int i = 0; i < runs; ++i) {
    if (const auto sample = figures_of(at(number_ + i)).warmup) {
      samples.push_back(*sample);
    }
  }
  StartFigures figures = figures_of(restart());
  figures.number = number_;
  figures.warmup = pooled(samples);
  return figures;
}

StartFigures figures_of(const TrialRun& start) {
  const Totals& totals = start.report.totals;
  // A start that loaded everything leaves no trace, and so no totals.
  StartFigures figures{.traced = totals.compiles.value_or(0),
                       .compile_seconds = totals.compile_seconds.value_or(0)};
  if (const auto seconds = start.observation.startup_seconds; seconds && start.failure.empty()) {
    figures.warmup = lone_sample(*seconds);
  }
  for (const Process& process : start.report.run.processes) {
    figures.missed += std::ranges::count_if(process.compiles, [&](const Compile& compile) {
      return is_miss(cache_outcome(process, compile));
    });
  }
  return figures;
}

std::vector<std::string> cache_warnings_of(const TrialRun& start) {
  const std::filesystem::path file = start.folder / "output.txt";
  const std::string output = std::filesystem::exists(file) ? read_file(file) : "";
  std::vector<std::string> warnings;
  for (std::string_view line : split(output, "\n")) {
    if (line = after(line, "fast_restart: warning: "); !line.empty()) {
      warnings.emplace_back(line);
    }
  }
  return warnings;
}

Speed compare_restarts(const LaterStarts& before, const LaterStarts& after, int runs) {
  for (int i = 0; i < runs; ++i) {
    before.at(before.number() + i);
    after.at(after.number() + i);
  }
  return compare_times(before.figures(runs).warmup, after.figures(runs).warmup);
}

}  // namespace compilescope
