#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <string_view>

#include "base/strings.h"
#include "base/wording.h"
#include "render/numerics.h"
#include "render/patch.h"

namespace compilescope {
namespace {

constexpr std::size_t kFactIndent = 2;
constexpr std::size_t kMostLines = 8;

std::string stage_name(std::string_view stage) {
  static const std::map<std::string_view, std::string> kNames = {
      {"dynamo", "Dynamo"},
      {"aot_autograd", "AOTAutograd"},
      {"decompositions", "Inductor's decompositions"},
      {"inductor", "Inductor"},
      {"backend", "the job's own backend"}};
  const auto found = kNames.find(stage);
  return found == kNames.end() ? "unknown" : found->second;
}

std::string_view kind_name(std::string_view kind) {
  if (kind == "mismatch") {
    return "a wrong result";
  }
  return kind == "nan" ? "NaN" : "an infinity";
}

void print_fact(TerminalPage& page, std::string_view label, std::string_view text) {
  page.paragraph(text, kFactIndent, Tone::kPlain, {fmt::format("{:<10}", label), Tone::kFaint});
}

void print_line(TerminalPage& page, const Location& line, const std::string& note = "") {
  page.line({{short_place(line) + " │ ", Tone::kFaint},
             {line.code.str(), Tone::kCode},
             {note.empty() ? "" : "    " + note, Tone::kFaint}},
            2 * kFactIndent);
}

void print_place(TerminalPage& page, const OperatorPlace& place) {
  if (place.module) {
    print_fact(page, "module",
               fmt::format("{} ({})", place.module->empty() ? "the model itself" : *place.module,
                           place.module_type));
  }
  if (!place.op.empty()) {
    print_fact(page, "operator", place.op);
  }
  if (place.location) {
    print_line(page, *place.location);
  }
}

void print_value(TerminalPage& page, const WrongValue& value) {
  const std::string subject = value.role == "gradient" ? "the gradient of" : value.role;
  std::string text = fmt::format("{} {}{}, {}[{}]", subject, value.name,
                                 value.role == "input" ? " after the call" : "", value.dtype,
                                 fmt::join(value.shape, ", "));
  if (value.wrong_elements) {
    text += ", in " + counted(*value.wrong_elements, "element");
  }
  print_fact(page, "tensor",
             text + (value.compiled_form ? "; compiled: " : "") + value.compiled_form.value_or(""));
  std::vector<std::string> numbers;
  for (const auto& [name, number] : {std::pair("compiled", value.compiled),
                                     {"eager", value.eager},
                                     {"float64", value.float64},
                                     {"error", value.error()}}) {
    if (number) {
      numbers.push_back(replace_all(fmt::format("{} {:.7g}", name, *number), "-nan", "nan"));
    }
  }
  if (value.index) {
    print_fact(page, "values",
               fmt::format("at [{}]: {}", fmt::join(*value.index, ", "), join(numbers, " · ")));
  }
}

void print_piece(TerminalPage& page, const Piece& piece) {
  page.blank_line();
  page.paragraph(fmt::format("It still fails with only {} of the graph's {} compiled{}:",
                             piece.operators, counted(piece.graph_operators, "operator"),
                             piece.is_smallest ? "" : " (time ran out; raise --budget for fewer)"));
  std::vector<std::pair<Location, std::vector<std::string>>> lines;
  for (const OperatorPlace& place : piece.places) {
    if (place.location && (lines.empty() || lines.back().first != *place.location)) {
      lines.emplace_back(*place.location, std::vector<std::string>());
    }
    if (!lines.empty()) {
      lines.back().second.push_back(place.op);
    }
  }
  for (std::size_t i = lines.size() - std::min(lines.size(), kMostLines); i < lines.size(); ++i) {
    print_line(page, lines[i].first, join(lines[i].second, ", "));
  }
  print_value(page, piece.value);
}

std::string moment(const Fault& fault) {
  return fmt::format("at step {}, in the {} pass{}", fault.step, fault.pass,
                     fault.rank ? fmt::format(" on rank {}", *fault.rank) : "");
}

void print_divergence(TerminalPage& page, const Fault& fault) {
  page.paragraph(fmt::format("Compiled code differs from eager mode {}: it gives {}.",
                             moment(fault), kind_name(fault.value.kind)),
                 0, Tone::kBad);
  page.blank_line();
  print_place(page, fault.place);
  std::vector<std::string> cleared;
  for (const CompilerStageCheck& stage : fault.stages) {
    if (!stage.fails.value_or(true)) {
      cleared.push_back(stage_name(stage.stage));
    }
  }
  print_fact(page, "stage",
             stage_name(fault.stage) +
                 (cleared.empty() ? "" : "; still right after " + list_in_words(cleared)));
  print_value(page, fault.value);
  if (fault.piece) {
    print_piece(page, *fault.piece);
  } else if (fault.place.op.empty()) {
    page.blank_line();
    page.paragraph("It could not be narrowed to an operator.");
  }
}

void print_nonfinite(TerminalPage& page, const Fault& fault, bool was_seen_in_eager) {
  page.blank_line();
  page.paragraph(
      fmt::format("There is {} {}. {}", kind_name(fault.value.kind), moment(fault),
                  was_seen_in_eager ? "Eager gives it too: the compiler is not at fault."
                                    : "Whether an eager run of the job has it too is unknown."),
      0, Tone::kWarning);
  page.blank_line();
  if (fault.place.op.empty()) {
    page.paragraph("It was made outside the compiled graphs, and handed to this one:", kFactIndent);
  }
  print_place(page, fault.place);
  print_value(page, fault.value);
  if (fault.infinity) {
    page.blank_line();
    page.paragraph("The NaN is made from an infinity, which starts here:");
    print_place(page, *fault.infinity);
  }
}

void print_cures(TerminalPage& page, const NumericsReport& report) {
  page.blank_line();
  for (const CureResult& result : report.cures) {
    page.paragraph(result.cure.summary + (result.works ? "" : " With it, " + result.detail + "."),
                   0, Tone::kPlain,
                   result.works ? Span{"Works: ", Tone::kGood} : Span{"Fails: ", Tone::kFaint});
  }
  if (const auto& patch = report.patch) {
    page.blank_line();
    page.code(patch->file.empty() ? patch->lines : patch->diff, kFactIndent);
    page.blank_line();
    if (patch->proof == Proof::kPassed) {
      page.line(
          {{"A patched copy matched eager. Apply it: "}, {apply_command(*patch), Tone::kCode}});
    } else if (patch->proof_detail.empty()) {
      page.paragraph("Add these lines before the first call of torch.compile.");
    } else {
      page.paragraph("The patch is not proved: " + patch->proof_detail + ".", 0, Tone::kWarning);
    }
  }
  if (!report.repro.empty()) {
    page.line(
        {{"For a bug report, this fails by itself: "}, {"python " + report.repro, Tone::kCode}});
  } else if (!report.why_no_repro.empty()) {
    page.paragraph("There is no standalone script, as " + report.why_no_repro + ".");
  }
}

void print_coverage(TerminalPage& page, const NumericsReport& report) {
  const Coverage& coverage = report.coverage;
  page.blank_line();
  page.paragraph(
      fmt::format("{} {} forward and {} backward calls of {}{}.",
                  report.is_watch ? "Watched" : "Compared", coverage.forward_calls,
                  coverage.backward_calls, counted(coverage.graphs, "graph"),
                  coverage.is_dynamo_checked ? ", and the job with an eager run of it" : ""),
      0, Tone::kFaint);
  if (coverage.overflows > 0) {
    page.paragraph(
        fmt::format("The gradients of {} overflowed float16, as they do under a loss scaler.",
                    counted(coverage.overflows, "backward call")),
        0, Tone::kFaint);
  }
  for (const Uncompared& entry : coverage.uncompared) {
    const std::string subject =
        entry.function ? fmt::format("{} of {} ({})", counted(entry.calls, entry.pass + " call"),
                                     entry.function->function, short_place(*entry.function))
                       : "Dynamo's own stage";
    page.paragraph(fmt::format("{}: {}.", subject, entry.detail), 0, Tone::kPlain,
                   {"Not compared: ", Tone::kWarning});
  }
}

void print_headline(TerminalPage& page, const NumericsReport& report) {
  switch (report.outcome) {
    case NumericsOutcome::kNotVerified:
      page.paragraph(fmt::format("Not verified: {} had no reference to be judged by.",
                                 counted(report.coverage.unverified_calls, "call")),
                     0, Tone::kWarning);
      break;
    case NumericsOutcome::kNothingCompared:
      page.paragraph("No graph could be compared with eager.", 0, Tone::kWarning);
      break;
    case NumericsOutcome::kMatches:
      page.paragraph(fmt::format("{} in {}.",
                                 report.is_watch ? "Compiled code gave no NaN or stray infinity"
                                                 : "What was compared matches eager",
                                 counted(report.coverage.checked_steps, "step")),
                     0, Tone::kGood);
      break;
    case NumericsOutcome::kDiverged:
    case NumericsOutcome::kNonfiniteInEager: break;  // A fault has a headline of its own.
  }
}

}  // namespace

std::string numerics_text(const NumericsReport& report, TerminalStyle style) {
  TerminalPage page(style);
  print_headline(page, report);
  if (report.divergence) {
    print_divergence(page, *report.divergence);
    print_cures(page, report);
  }
  if (report.eager_nonfinite) {
    print_nonfinite(page, *report.eager_nonfinite, report.is_nonfinite_seen_in_eager);
  }
  print_coverage(page, report);
  return page.text();
}

}  // namespace compilescope
