#include "render/diff_words.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "base/strings.h"
#include "base/utf8.h"
#include "base/wording.h"
#include "render/advice.h"
#include "render/sentences.h"

namespace compilescope {
namespace {

std::string place_in_words(std::string_view place, std::string_view function) {
  return printable(function.empty() ? std::string(place)
                                    : fmt::format("{} in {}", place, function));
}

std::string count_change(const FindingChange& change) {
  if (!change.old_rule.empty()) {
    return "was " + change.old_rule;
  }
  if (change.is_in_lost_function) {
    return "not fixed, only hidden";
  }
  if (change.finding == nullptr) {  // Only the baseline has it.
    return "";
  }
  const std::string& unit = change.finding->unit;
  const std::string rank = change.rank ? fmt::format(" on rank {}", *change.rank) : "";
  if (change.trend == Trend::kNew || change.trend == Trend::kGone) {
    return counted(std::max(change.old_count, change.new_count), unit);
  }
  return fmt::format("{} → {}{}", change.old_count, counted(change.new_count, unit), rank);
}

Item change_item(const FindingChange& change) {
  const FindingRecord& record = change.record;
  const Finding* finding = change.finding;
  std::vector<std::string> facts = {
      record.kind.empty() ? record.rule : fmt::format("{} ({})", record.rule, record.kind),
      finding != nullptr ? finding_place(*finding) : place_in_words(record.file, record.function),
      count_change(change)};
  std::erase(facts, "");
  const Tone relief = change.is_in_lost_function ? Tone::kFaint : Tone::kGood;
  return {
      {fmt::format("{:<7}", to_string(change.trend)),
       is_regression(change.trend) ? Tone::kBad : relief},
      printable(join(facts, " · ")) + (finding != nullptr ? "\n" + printable(finding->title) : "")};
}

Item lost_item(const LostFunction& lost) {
  return {{"lost   ", Tone::kBad},
          fmt::format("{} in {} is no longer compiled: {}.", printable(lost.function.name),
                      printable(lost.function.file),
                      lost.runs_eagerly ? "it now runs eagerly" : "it gave no graph in this run")};
}

void write_change(JsonWriter& json, const FindingChange& change) {
  const Finding* finding = change.finding;
  json.object([&] {
    json.field("change", to_string(change.trend));
    json.field("id", change.record.id);
    json.field("rule", change.record.rule);
    json.text_field("old_rule", change.old_rule);
    json.text_field("kind", change.record.kind);
    json.text_field("title", finding != nullptr ? finding->title : "");
    const Location location = finding != nullptr && finding->location
                                  ? *finding->location
                                  : Location{change.record.file, 0, change.record.function};
    json.key("location").object([&] {
      json.text_field("file", location.file);
      json.field("line", location.line > 0 ? std::optional(location.line) : std::nullopt);
      json.text_field("function", location.function);
    });
    json.field("old_count", change.old_count);
    json.field("new_count", change.new_count);
    json.field("rank", change.rank);
    json.field("hidden", change.is_in_lost_function);
  });
}

}  // namespace

std::string finding_place(const Finding& finding) {
  return finding.location
             ? place_in_words(short_place(*finding.location), finding.location->function)
             : "";
}

std::string finding_in_brief(const Finding& finding) {
  const std::string place = finding_place(finding);
  return finding_label(finding) + (place.empty() ? "" : " · " + place);
}

std::string_view finding_source_line(const Finding& finding) {
  if (!finding.location) {
    return {};
  }
  const auto line = std::ranges::find(finding.excerpt, finding.location->line, &SourceLine::number);
  return trim(line != finding.excerpt.end() ? std::string_view(line->text)
                                            : std::string_view(finding.location->code));
}

std::string finding_message(const Finding& finding) {
  std::vector<std::string> lines = {finding.title, finding.detail};
  for (const Advice& remedy : finding.advice) {
    lines.push_back((&remedy == finding.advice.data() ? "Try: " : "Or: ") +
                    advice_in_words(remedy));
    lines.push_back(remedy.code.empty() ? "" : "    " + replace_all(remedy.code, "\n", "\n    "));
  }
  std::erase(lines, "");
  return join(lines, "\n");
}

std::vector<Item> change_items(const Changes& changes) {
  std::vector<Item> items;
  std::ranges::transform(changes.lost_functions, std::back_inserter(items), lost_item);
  std::ranges::transform(changes.findings, std::back_inserter(items), change_item);
  return items;
}

void write_finding_changes(JsonWriter& json, const std::vector<FindingChange>& changes) {
  json.array([&] {
    for (const FindingChange& change : changes) {
      write_change(json, change);
    }
  });
}

void write_change_fields(JsonWriter& json, const Changes& changes) {
  for (const Trend trend : {Trend::kNew, Trend::kWorse, Trend::kBetter, Trend::kGone}) {
    std::vector<FindingChange> chosen = changes.findings;
    std::erase_if(chosen, [&](const FindingChange& change) { return change.trend != trend; });
    write_finding_changes(json.key(to_string(trend)), chosen);
  }
  json.key("no_longer_compiled").array([&] {
    for (const LostFunction& lost : changes.lost_functions) {
      json.object([&] {
        json.field("file", lost.function.file);
        json.field("function", lost.function.name);
        json.field("runs_eagerly", lost.runs_eagerly);
      });
    }
  });
  json.field("unchanged", changes.unchanged);
}

}  // namespace compilescope
