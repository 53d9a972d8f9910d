#include "remedies/rewriting/draft.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/containers.h"
#include "base/strings.h"
#include "base/utf8.h"
#include "remedies/break_source.h"
#include "remedies/rewriting/definitions.h"

namespace compilescope::rewrites {
namespace {

constexpr std::size_t kLongestQuotation = 60;

std::string summary_for_report(const Draft& draft) {
  std::vector<std::string> sentences{draft.summary};
  sentences.insert(sentences.end(), draft.effects.begin(), draft.effects.end());
  if (!draft.assumption.empty()) {
    sentences.push_back(fmt::format("It assumes: {} `fix` needs --unsafe for what it cannot check.",
                                    draft.assumption));
  }
  return join(sentences, " ");
}

std::optional<Site> site_of(const Finding& finding, const Clues& clues) {
  if (!finding.break_kind || !finding.location || is_framework_file(finding.location->file)) {
    return std::nullopt;
  }
  const syntax::File* file = clues.sources.file_for(*finding.location);
  const Node statement =
      file == nullptr ? Node() : syntax::statement_at(*file, finding.location->line);
  if (!function_of(statement)) {
    return std::nullopt;
  }
  return Site{
      clues, finding, *file, finding.location->file, statement, break_message(finding, clues)};
}

}  // namespace

bool Site::has_break(std::initializer_list<BreakKind> kinds) const {
  return has(kinds, finding.break_kind);
}

bool Site::needs_elements() const {
  return has_break(
      {BreakKind::kScalarRead, BreakKind::kDataDependentShape, BreakKind::kDataDependentBranch});
}

std::string Site::quoted(const Node& code) const {
  return fmt::format("`{}`",
                     shorten(file.as_utf8(trim(before(code.text(), "\n"))), kLongestQuotation));
}

void Draft::assume(std::string_view sentence) {
  if (!contains(assumption, sentence)) {
    assumption += fmt::format("{}{}", assumption.empty() ? "" : " ", sentence);
  }
}

Splice false_while_compiling(const Node& condition) {
  return replacing(condition,
                   fmt::format("not {} and {}", kIsCompiling, conjunct(text_of(condition))));
}

Draft refusal(std::string_view reason, std::string_view decision) {
  return {.obstacle =
              fmt::format("Decide {}. No rewrite is safe as it stands: {}.", decision, reason)};
}

std::optional<Offer> offer_of(std::string_view kind, const Site& site, const Draft& draft) {
  if (!draft.obstacle.empty()) {
    return Offer{.why = draft.obstacle};
  }
  const std::optional<std::filesystem::path> located = site.clues.sources.locate(site.path);
  if (!located || !can_splice(site.file, draft.splices)) {
    return std::nullopt;
  }
  const std::string path = std::filesystem::weakly_canonical(*located).string();
  const Definitions definitions = definitions_for(site.file, draft);
  const auto edits_of = [&](const Splices& splices) {
    std::vector<SourceEdit> edits = edits_for(site.file, path, splices);
    for (const std::string& text : definitions.texts) {
      if (!splices.empty()) {
        edits.push_back({path, definitions.line, 0, in_line_ends_of(site.file, text)});
      }
    }
    return edits;
  };

  const Passage passage = passage_of(site.file, draft.splices);
  const std::optional<syntax::Function> function = syntax::function_around(site.statement);
  Offer offer;
  offer.advice = {.summary = summary_for_report(draft),
                  .code = site.file.as_utf8(passage.after),
                  .placement = Placement::kInPlaceOfLines,
                  .line = {site.path, passage.first_line},
                  .last_line = passage.last_line,
                  .name = replace_all(kind, "-", "_"),
                  .definitions = std::string(trim(join(definitions.texts, ""))),
                  .is_rewrite = true};
  offer.change = {
      .id = fmt::format("{}:{}", kind, short_place(offer.advice.line)),
      .summary = draft.summary,
      .edits = edits_of(draft.splices),
      .rewrites = {{.kind = std::string(kind),
                    .file = path,
                    .line = passage.first_line,
                    .function = function ? site.file.as_utf8(function->qualified_name()) : "",
                    .before = site.file.as_utf8(passage.before),
                    .after = offer.advice.code,
                    .why_safe = draft.why_safe,
                    .effects = draft.effects}},
      .other_side = {edits_of(draft.old_other_side), edits_of(draft.new_other_side)},
      .assumption = draft.assumption};
  return offer;
}

Remedy for_breaks(std::string_view kind, Drafter drafter, Preference preference, Round round) {
  const auto offer = [=](const Finding& finding, const Clues& clues) -> std::optional<Offer> {
    const std::optional<Site> site = site_of(finding, clues);
    const std::optional<Draft> draft = site ? drafter(*site) : std::nullopt;
    return site && draft ? offer_of(kind, *site, *draft) : std::nullopt;
  };
  return {kind, round, preference, {}, for_each_finding(offer)};
}

}  // namespace compilescope::rewrites
