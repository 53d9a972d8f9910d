#include "read/trace/log_builder.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "base/wording.h"

namespace compilescope::trace {

std::optional<int> rank_in_name(std::string_view name) {
  // tlparse keeps its copy of each rank's log as rank_N/raw.log.
  std::string_view rest = name.ends_with("/raw.log")
                              ? after(base_name(before(name, "/raw.log")), "rank_")
                              : after(base_name(name), "_rank_");
  return consume_int(rest);
}

void LogBuilder::add(Part part) {
  for (Event& event : part.events) {
    builder_for(event).add(event);
  }
  for (const auto& [kind, count] : part.unknown_records) {
    summary_.unknown_records[kind] += count;
  }
  summary_.first_date = summary_.first_date.empty() ? part.first_date : summary_.first_date;
  summary_.last_date = part.last_date.empty() ? summary_.last_date : part.last_date;
  summary_.malformed_records.add(part.malformed_records);
  summary_.foreign_lines.add(part.foreign_lines);
  summary_.has_export = summary_.has_export || part.has_export;
  summary_.describes_inputs = summary_.describes_inputs || part.describes_inputs;
  summary_.cut_at = part.cut_at ? part.cut_at : summary_.cut_at;
}

void LogBuilder::continue_in(std::string name) {
  report_damage();
  earlier_names_.push_back(std::exchange(name_, std::move(name)));
}

ProcessBuilder& LogBuilder::builder_for(const Event& event) {
  const std::optional<std::int64_t> pid = event.pid <= kLargestPid ? event.pid : std::nullopt;
  const auto found = std::ranges::find_if(recent_, [&](std::size_t index) {
    return processes_[index].pid() == pid && processes_[index].may_have_rank(event.rank);
  });
  if (found != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, found);
  } else {
    // A forked child goes on writing to its parent's file, with its parent's file names.
    processes_.emplace_back(pid,
                            recent_.empty() ? FileTable() : processes_[recent_.front()].files());
    recent_.push_front(processes_.size() - 1);
  }
  return processes_[recent_.front()];
}

void LogBuilder::report_damage() {
  if (const Damage damage = std::exchange(summary_.malformed_records, {}); damage.count > 0) {
    warnings_.push_back({WarningKind::kDamaged,
                         fmt::format("{} could not be read, so the totals may be too low",
                                     counted(damage.count, "damaged record")),
                         name_, damage.first_offset, damage.count});
  }
  if (const Damage lines = std::exchange(summary_.foreign_lines, {}); lines.count > 0) {
    warnings_.push_back(
        {WarningKind::kSkipped,
         fmt::format("skipped {} that TORCH_TRACE did not write", counted(lines.count, "line")),
         name_, lines.first_offset, lines.count});
  }
  if (const std::optional<std::uint64_t> cut_at = std::exchange(summary_.cut_at, {})) {
    warnings_.push_back(
        {WarningKind::kDamaged,
         "the log ends inside a record: it was cut short, or is still being written", name_,
         cut_at});
  }
}

// People copy and rename logs, so the name is the later word.
void LogBuilder::settle_rank(Process& process) {
  const std::optional<int> named = rank_in_name(name_);
  if (named && process.rank && named != process.rank) {
    warnings_.push_back(
        {WarningKind::kNote,
         fmt::format(
             "the file's name says rank {} and its records say rank {}; it is read as rank {}",
             *named, *process.rank, *named),
         name_});
  }
  process.rank = named ? named : process.rank;
}

void LogBuilder::finish(Run& run) && {
  const bool is_cut = summary_.cut_at.has_value();
  report_damage();
  TextPool pool;
  for (ProcessBuilder& builder : processes_) {
    Process process = std::move(builder).finish(pool);
    if (process.compiles.empty() && process.artifacts.empty() && processes_.size() > 1) {
      continue;
    }
    settle_rank(process);
    // From torch 2.15, all that an export logs is its inputs.
    summary_.has_export |= summary_.describes_inputs && process.compiles.empty() && !is_cut;
    process.has_export = summary_.has_export;
    process.files = earlier_names_;
    process.files.push_back(name_);
    process.first_logged = summary_.first_date;
    process.last_logged = summary_.last_date;
    const auto unfinished =
        std::ranges::find(process.compiles, Outcome::kUnfinished, &Compile::outcome);
    if (unfinished != process.compiles.end() && !is_cut) {
      warnings_.push_back({WarningKind::kDamaged,
                           fmt::format("the log has no end for compile {}, so its time is unknown",
                                       to_string(unfinished->id)),
                           name_});
    }
    run.processes.push_back(std::move(process));
  }
  if (processes_.empty() && !summary_.first_date.empty()) {
    run.processes.push_back({.rank = rank_in_name(name_),
                             .files = {name_},
                             .first_logged = summary_.first_date,
                             .last_logged = summary_.last_date,
                             .has_trace = true,
                             .has_export = summary_.has_export});
  }
  if (summary_.has_export) {
    warnings_.push_back(
        {WarningKind::kMissing,
         "The log has graphs of torch.export or AOTInductor, which compilescope "
         "does not diagnose. `compilescope show` and the HTML report show their records."});
  }
  for (const auto& [kind, count] : summary_.unknown_records) {
    run.unknown_records[kind] += count;
  }
  run.warnings.insert(run.warnings.end(), warnings_.begin(), warnings_.end());
}

}  // namespace compilescope::trace
