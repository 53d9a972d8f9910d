#include <fmt/format.h>

#include <algorithm>

#include "base/containers.h"
#include "base/strings.h"
#include "remedies/tuning/extraction.h"
#include "remedies/tuning/tuning.h"

namespace compilescope::tunings {
namespace {

using rewrites::Nodes;
using syntax::Node;

// Compiling might halve the time, and a backward pass takes twice as long as its forward pass.
constexpr double kSavedShare = 0.5;
constexpr double kPassesWithGradient = 3;

// Statements of eager tensor code that follow each other.
struct Stretch {
  Location place;
  Extraction extraction;
  double seconds = 0;
};

Nodes calls_of(const std::vector<std::string>& names, const Node& statement) {
  Nodes calls;
  statement.walk([&](const Node& node) {
    const Node callee = node.is("call") ? node.field("function") : Node();
    if (callee && (has(names, callee.text()) || has(names, callee.field("object").text()))) {
      calls.push_back(node);
      return false;
    }
    return true;
  });
  return calls;
}

// What the survey saw on the lines of one statement, if that can be compiled.
std::optional<Stretch> stretch_of(const Node& statement, const Location& place,
                                  const StepFacts& step) {
  Stretch stretch{place, {.statements = {statement}}};
  stretch.place.line = statement.first_line();
  bool computes = false;
  for (const EagerLine& line : step.lines) {
    if (line.place.file != place.file || !statement.covers(line.place.line)) {
      continue;
    }
    if (line.compiled_names) {
      stretch.extraction.staying_calls = calls_of(*line.compiled_names, statement);
    }
    if (!line.is_traceable || (line.compiled_names && stretch.extraction.staying_calls.empty())) {
      return std::nullopt;
    }
    computes = computes || line.computes || line.has_gradient;
    stretch.seconds += line.seconds * (line.has_gradient ? kPassesWithGradient : 1);
  }
  const Node whole = statement.first_child();
  const Nodes& calls = stretch.extraction.staying_calls;
  const bool is_only_call = has(calls, whole) || has(calls, whole.field("right"));
  return computes && !is_only_call ? std::optional(stretch) : std::nullopt;
}

std::vector<Stretch> stretches_in(const StepFacts& step, const Clues& clues) {
  std::vector<EagerLine> lines = step.lines;
  std::ranges::sort(lines, {}, &EagerLine::place);
  std::vector<Stretch> stretches;
  for (const EagerLine& line : lines) {
    const std::optional<OwnFile> own = own_file_at(line.place, clues);
    const Node statement = own ? syntax::statement_at(own->file, line.place.line) : Node();
    const Node last = stretches.empty() ? Node() : stretches.back().extraction.statements.back();
    if (!own || statement == last || !can_be_moved(statement, own->file)) {
      continue;
    }
    const std::optional<Stretch> stretch = stretch_of(statement, line.place, step);
    const Nodes followers = last ? rewrites::statements_after(last) : Nodes();
    if (stretch && stretch->extraction.staying_calls.empty() && !followers.empty() &&
        followers.front() == statement) {
      stretches.back().extraction.statements.push_back(statement);
      stretches.back().seconds += stretch->seconds;
    } else if (stretch) {
      stretches.push_back(*stretch);
    }
  }
  return stretches;
}

std::string function_name(const Nodes& statements, const OwnFile& own, const Clues& clues) {
  const std::vector<std::string> results = results_of(statements);
  std::string name = "compiled_" + (results.empty() ? "code" : results.back());
  const auto is_taken = [&](const Change& change) { return has(change.subjects, name); };
  while (contains(own.file.source(), name) || std::ranges::any_of(clues.cures, is_taken)) {
    name += '_';
  }
  return name;
}

std::vector<Change> compiled_stretches(const StepFacts& step, const Clues& clues) {
  if (step.backend.empty() || step.parts.empty()) {
    return {};
  }
  std::vector<Change> changes;
  for (Stretch& stretch : stretches_in(step, clues)) {
    const OwnFile own = *own_file_at(stretch.place, clues);
    Extraction& extraction = stretch.extraction;
    extraction.name = function_name(extraction.statements, own, clues);
    extraction.heading = step.backend == "inductor" ? "@torch.compile\n"
                                                    : fmt::format("@torch.compile(backend={})\n",
                                                                  python_string(step.backend));
    const std::string place = short_place(stretch.place);
    Change change{.id = "compile-code:" + place,
                  .summary = fmt::format("Compile the tensor code at {} too.", place),
                  .edits = extraction_edits(own, extraction),
                  .tradeoff = Tradeoff::kMoreCompiles,
                  .subjects = {extraction.name},
                  .promise = kSavedShare * stretch.seconds / step.seconds()};
    if (!change.edits.empty()) {
      changes.push_back(std::move(change));
    }
  }
  return changes;
}

}  // namespace

Remedy compile_code() {
  return tuning("compile-code", compiled_stretches);
}

}  // namespace compilescope::tunings
