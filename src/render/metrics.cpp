#include <fmt/format.h>

#include <iterator>

#include "base/strings.h"
#include "base/utf8.h"
#include "render/watch.h"

namespace compilescope {
namespace {

class MetricsPage {
 public:
  explicit MetricsPage(std::string_view name)
      : name_(replace_all(replace_all(valid_utf8(printable(name)), "\\", "\\\\"), "\"", "\\\"")) {}

  void begin(std::string_view metric, std::string_view help) {
    metric_ = metric;
    fmt::format_to(std::back_inserter(text_),
                   "# HELP compilescope_{0} {1}\n# TYPE compilescope_{0} {2}\n", metric, help,
                   metric.ends_with("_total") ? "counter" : "gauge");
  }

  void sample(double value, std::string_view cause = "") {
    fmt::format_to(std::back_inserter(text_), "compilescope_{}{{name=\"{}\"{}}} {:.12g}\n", metric_,
                   name_, cause.empty() ? "" : fmt::format(",cause=\"{}\"", cause), value);
  }

  void add(std::string_view metric, std::optional<double> value, std::string_view help) {
    if (value) {
      begin(metric, help);
      sample(*value);
    }
  }

  const std::string& text() const { return text_; }

 private:
  std::string name_;
  std::string_view metric_;
  std::string text_{kMetricsHeading};
};

std::optional<double> as_sample(std::optional<std::int64_t> count) {
  return count ? std::optional(static_cast<double>(*count)) : std::nullopt;
}

// Every cause is there from the start, since increase() misses a series' first value.
void add_late_compiles(MetricsPage& page, const WatchTotals& state) {
  page.begin("late_compiles_total", "Compiles after the job had become steady.");
  for (int number = 0; number <= static_cast<int>(Cause::kOther); ++number) {
    const auto cause = static_cast<Cause>(number);
    const auto found = state.late_recompiles.find(cause);
    page.sample(found == state.late_recompiles.end() ? 0 : static_cast<double>(found->second),
                to_string(cause));
  }
  page.sample(static_cast<double>(state.late_unexplained_recompiles), "unknown");
  page.sample(static_cast<double>(state.late_first_compiles), "first_compile");
}

}  // namespace

std::string metrics_text(const WatchTotals& state, double compiling_seconds,
                         std::string_view name) {
  const auto if_timed = [&](double seconds) {
    return state.compile_seconds || seconds > 0 ? std::optional(seconds) : std::nullopt;
  };
  MetricsPage page(name);
  page.add("compiles_total", as_sample(state.compiles), "Compiles, on all ranks.");
  page.add("recompiles_total", as_sample(state.recompiles), "Recompiles, on all ranks.");
  add_late_compiles(page, state);
  page.add("compile_seconds_total", state.compile_seconds, "Time spent compiling, on all ranks.");
  page.add("late_compile_seconds_total", if_timed(state.late_seconds),
           "Time spent in late compiles.");
  page.add("limit_hits_total", as_sample(state.limit_hits),
           "Times that a function hit the recompile limit.");
  page.add("eager_functions", as_sample(state.eager_functions),
           "Functions that fell back to eager.");
  page.add("compiling_seconds", if_timed(compiling_seconds),
           "Age of the oldest compile under way, or 0.");
  page.add("steady", state.is_steady ? 1 : 0, "1 once the warm-up is over.");
  page.add("ended", state.has_ended ? 1 : 0, "1 once the job is known to have ended.");
  return page.text();
}

}  // namespace compilescope
