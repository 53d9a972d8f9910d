#include "render/restart.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <string>
#include <vector>

#include "base/strings.h"
#include "base/wording.h"
#include "render/fix.h"

namespace compilescope {
namespace {

constexpr std::string_view kRootVariable = "COMPILE_CACHE_DIR";
constexpr std::string_view kRootInImage = "/var/cache/torch-compile";

std::string warmup_text(const StartFigures& start) {
  if (!start.warmup) {
    return "unknown";
  }
  const Timing& time = *start.warmup;
  const std::string range =
      fmt::format(" ({} to {})", format_duration(time.low), format_duration(time.high));
  return format_duration(time.seconds) + (time.samples > 1 ? range : "");
}

std::string restart_speed_text(const RestartSummary& restart) {
  if (!restart.cured || !restart.cured->warmup || !restart.plain.warmup) {
    return "";
  }
  const double ratio = restart.plain.warmup->seconds / restart.cured->warmup->seconds;
  switch (restart.speed) {
    case Speed::kFaster: return fmt::format("{:.1f}× faster", ratio);
    case Speed::kSlower: return fmt::format("{:.1f}× slower", 1 / ratio);
    case Speed::kNoDifference: return "no measurable difference";
    case Speed::kUnknown: break;
  }
  return "timed once";
}

void print_starts(TerminalPage& page, const RestartSummary& restart) {
  std::vector<Column> columns{{""}, {"First start"}, {"Plain restart"}};
  std::vector<StartFigures> starts{restart.first, restart.plain};
  if (restart.cured) {
    columns.push_back({"Fixed restart"});
    starts.push_back(*restart.cured);
  }
  columns.push_back({""});
  std::vector<std::vector<std::string>> rows;
  const auto add_row = [&](const char* name, const auto& cell, const std::string& remark = "") {
    std::vector<std::string>& row = rows.emplace_back(1, name);
    std::ranges::transform(starts, std::back_inserter(row), cell);
    row.push_back(remark);
  };
  add_row("Compiles", [](const StartFigures& start) { return std::to_string(start.traced); });
  if (restart.has_cacheable_graphs) {
    add_row("Cache misses", [](const StartFigures& start) { return std::to_string(start.missed); });
  }
  add_row("Time in compiles", [](const StartFigures& start) {
    return start.traced == 0 ? "none" : format_duration(start.compile_seconds);
  });
  add_row("Warm-up", warmup_text, restart_speed_text(restart));
  page.table(columns, rows);
}

std::string conditions_text(const RestartSummary& restart) {
  std::vector<std::string> sentences;
  if (!restart.has_cacheable_graphs) {
    sentences.emplace_back("Only Inductor's work can be cached, and the job has another backend.");
  } else if (restart.cured && restart.has_lasting_cache) {
    sentences.emplace_back(
        "The fixed restart had an empty temporary folder, as a new container has.");
  }
  if (restart.cured && restart.cured->number > 2) {
    sentences.emplace_back(
        "The fixed restart is the third start: the second one learns what changes.");
  }
  if (restart.cured && restart.speed == Speed::kUnknown) {
    sentences.emplace_back("One run of each is no claim of speed: --repeat 3 makes one.");
  }
  return join(sentences, " ");
}

std::string dockerfile_lines(const RestartSummary& restart) {
  if (!restart.has_lasting_cache) {
    return "";
  }
  const std::string& file = restart.portable_file;
  return fmt::format("ENV {}={}\n", kRootVariable, kRootInImage) +
         (file.empty() ? fmt::format("VOLUME {}", kRootInImage)
                       : fmt::format("COPY portable.zip {}",
                                     shell_words({fmt::format("{}/{}", kRootInImage, file)})));
}

std::string slurm_lines(const FixReport& report) {
  return report.restart->has_lasting_cache
             ? fmt::format("export {}=\"${{SCRATCH:-$HOME}}/torch-compile\"\nsrun {}",
                           kRootVariable, shell_words(report.command))
             : "";
}

void write_start(JsonWriter& json, const StartFigures& start) {
  json.object([&] {
    json.field("start", start.number);
    json.field("compiles", start.traced);
    json.field("cache_misses", start.missed);
    json.seconds_field("compile_seconds", start.compile_seconds);
    write_timing(json, "warmup", start.warmup);
  });
}

void write_restart_check(JsonWriter& json, const RestartCheck& check) {
  json.field("id", check.id);
  json.field("occasion", check.occasion);
  json.field("agreement", to_string(check.results.agreement));
  json.field("detail", check.results.detail);
}

void write_restart_miss(JsonWriter& json, const RestartMiss& miss) {
  json.field("cause", miss.cause);
  json.field("detail", miss.detail);
  json.field("compiles", miss.compiles);
  json.seconds_field("seconds", miss.seconds);
}

}  // namespace

void print_restarts(TerminalPage& page, const RestartSummary& restart) {
  page.blank_line();
  print_starts(page, restart);
  page.blank_line();
  if (const std::string conditions = conditions_text(restart); !conditions.empty()) {
    page.paragraph(conditions, 0, Tone::kFaint);
    page.blank_line();
  }
  for (const RestartMiss& miss : restart.misses) {
    page.paragraph(fmt::format("{} ({}): {}. {}", counted(miss.compiles, "compile"),
                               format_duration(miss.seconds), miss.detail, miss.advice),
                   0, Tone::kPlain, {"Still misses the cache: ", Tone::kWarning});
  }
  for (const RestartCheck& check : restart.checks) {
    page.paragraph(fmt::format("{}, {}.", check.occasion, check.results.detail), 0, Tone::kPlain,
                   check.results.agreement == Agreement::kSame
                       ? Span{"Not stale: ", Tone::kGood}
                       : Span{"Not checked: ", Tone::kWarning});
  }
}

void print_deployment(TerminalPage& page, const FixReport& report) {
  const RestartSummary& restart = *report.restart;
  if (!restart.has_lasting_cache) {
    return;
  }
  page.heading("Where the cache lives");
  page.paragraph(
      fmt::format("The patched job's first start fills ${}, by default ~/.cache/torch-compile. "
                  "What is there gets "
                  "loaded as code, so a folder that another user can write to is refused.",
                  kRootVariable),
      2);
  page.blank_line();
  page.paragraph(
      restart.portable_file.empty()
          ? "Dockerfile:"
          : fmt::format("Dockerfile, with {} from that folder (and --chown, if it sets a USER):",
                        restart.portable_file),
      2);
  page.code(dockerfile_lines(restart), 4);
  page.blank_line();
  page.paragraph("Slurm, with a folder that all nodes share:", 2);
  page.code(slurm_lines(report), 4);
}

void write_restart(JsonWriter& json, const FixReport& report) {
  if (!report.restart) {
    json.null();
    return;
  }
  const RestartSummary& restart = *report.restart;
  json.object([&] {
    write_start(json.key("first"), restart.first);
    write_start(json.key("plain"), restart.plain);
    restart.cured ? write_start(json.key("cured"), *restart.cured) : json.key("cured").null();
    json.field("speed", to_string(restart.speed));
    json.objects_field("checks", restart.checks, write_restart_check);
    json.objects_field("cache_misses", restart.misses, write_restart_miss);
    json.text_field("portable_file", restart.portable_file);
    json.text_field("dockerfile", dockerfile_lines(restart));
    json.text_field("slurm", slurm_lines(report));
  });
}

}  // namespace compilescope
