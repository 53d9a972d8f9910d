#include <algorithm>
#include <map>
#include <set>

#include "base/statistics.h"
#include "model/recording.h"
#include "rules/summaries.h"

namespace compilescope {
namespace {

// Torch 2.5's restart reasons miss the breaks of a function that was then given up.
std::optional<std::int64_t> break_counter(const Process& process) {
  if (process.recording && process.recording->break_counter && !process.logs_breaks) {
    return process.recording->break_counter;
  }
  std::int64_t count = 0;
  for (const Compile& compile : process.compiles) {
    for (const GraphBreak& graph_break : compile.breaks) {
      const bool precedes_fallback =
          compile.outcome == Outcome::kEager && &graph_break != &compile.breaks.back();
      if (!process.logs_breaks && (precedes_fallback || graph_break.kind == BreakKind::kUnknown ||
                                   graph_break.kind == BreakKind::kBackendFailure)) {
        return std::nullopt;
      }
      count += graph_break.is_counted ? 1 : 0;
    }
  }
  return count;
}

Totals totals_of(const Process& process) {
  std::int64_t recompiles = 0;
  std::int64_t limit_hits = 0;
  std::int64_t graphs = 0;
  std::int64_t captured_ops = 0;
  std::set<std::tuple<int, std::optional<int>, Location>> eager_frames;
  Totals totals;
  for (const Compile& compile : process.compiles) {
    recompiles += compile.is_recompile ? 1 : 0;
    limit_hits += compile.limit_hit ? 1 : 0;
    graphs += compile.graphs;
    captured_ops += compile.graphs > 0 ? compile.graph_ops.value_or(0) : 0;
    add_known(totals.compile_seconds, compile.seconds());
    if (runs_eagerly(compile)) {
      eager_frames.emplace(compile.generation, compile.id.frame, compile.function);
    }
  }
  totals.recompiles = recompiles;
  totals.limit_hits = limit_hits;
  totals.eager_frames = std::ssize(eager_frames);
  // A console log shows only the compiles that had something to say.
  if (process.has_trace) {
    totals.compiles = std::ssize(process.compiles);
    totals.graphs = graphs;
    totals.captured_ops = captured_ops;
    totals.break_counter = break_counter(process);
    totals.compile_seconds = process.compiles.empty() ? 0 : totals.compile_seconds;
  }
  return totals;
}

// A sum is unknown if any of its parts is.
class TotalsSum {
 public:
  void add(const Totals& part) {
    if (!sum_) {
      sum_ = part;
      return;
    }
    for (const auto count :
         {&Totals::compiles, &Totals::recompiles, &Totals::graphs, &Totals::break_counter,
          &Totals::eager_frames, &Totals::limit_hits, &Totals::captured_ops}) {
      add_part((*sum_).*count, part.*count);
    }
    add_part(sum_->compile_seconds, part.compile_seconds);
  }

  void add_break(const BreakSite& site) {
    ++events_;
    sites_ += std::exchange(last_site_, &site) == &site ? 0 : 1;
  }

  Totals result() const {
    Totals totals = sum_.value_or(Totals{0, 0, 0, 0, 0, 0, 0, 0, 0.0, 0});
    if (totals.recompiles) {  // Whatever shows those shows the breaks too.
      totals.break_events = events_;
      totals.break_sites = sites_;
    }
    return totals;
  }

 private:
  template <typename Number>
  static void add_part(std::optional<Number>& sum, const std::optional<Number>& part) {
    sum = sum && part ? std::optional(*sum + *part) : std::nullopt;
  }

  std::optional<Totals> sum_;
  std::int64_t events_ = 0;
  std::int64_t sites_ = 0;
  const BreakSite* last_site_ = nullptr;
};

}  // namespace

void add_totals(Report& report, const BreakSites& sites) {
  const std::vector<Process>& processes = report.run.processes;
  TotalsSum all;
  std::map<std::optional<int>, TotalsSum> by_rank;
  for (const Process& process : processes) {
    const Totals totals = process.has_trace || process.has_console ? totals_of(process) : Totals();
    all.add(totals);
    by_rank[process.rank].add(totals);
  }
  for (const BreakSite& site : sites.all()) {
    for (const BreakEvent& event : site.events) {
      all.add_break(site);
      by_rank[processes[event.compile.process].rank].add_break(site);
    }
  }
  report.totals = all.result();
  for (const auto& [rank, sum] : by_rank) {
    report.ranks.push_back({rank, sum.result()});
  }
  std::stable_partition(report.ranks.begin(), report.ranks.end(),
                        [](const RankTotals& one) { return one.rank.has_value(); });
}

}  // namespace compilescope
