#include "fix/schedule.h"

#include <algorithm>
#include <cmath>

namespace compilescope {

void Schedule::learn_backend_cost(const Report& report) {
  if (const auto& phases = report.phases) {
    backend_seconds_ = (phases->total() - phases->dynamo - phases->restarts) /
                       static_cast<double>(std::max<std::size_t>(report.ranks.size(), 1));
  }
}

void Schedule::note(Depth depth, double seconds) {
  last_seconds_[depth] = seconds;
  int& planned = depth == Depth::kBackend ? backend_runs_ : screens_;
  planned = std::max(planned - 1, 0);
}

void Schedule::plan(int screens, int backend_runs) {
  screens_ = screens;
  backend_runs_ = backend_runs;
}

bool Schedule::has_time_to_screen() const {
  const int proof_runs = last_seconds_.contains(Depth::kBackend) ? 1 : 2;
  return last_seconds_.empty() ||
         seconds_in_budget() >
             seconds_of(Depth::kDynamo) + proof_runs * seconds_of(Depth::kBackend);
}

std::optional<double> Schedule::seconds_to_go(Depth depth) const {
  if (last_seconds_.empty()) {
    return std::nullopt;
  }
  const bool is_backend = depth == Depth::kBackend;
  const double screening = is_backend ? 0 : std::max(screens_, 1) * seconds_of(Depth::kDynamo);
  return std::min(seconds_in_budget(), screening + std::max(backend_runs_, is_backend ? 1 : 0) *
                                                       seconds_of(Depth::kBackend));
}

double Schedule::seconds_in_budget() const {
  return budget_.value_or(HUGE_VAL) - held_back_ -
         std::chrono::duration<double>(Clock::now() - start_).count();
}

double Schedule::seconds_of(Depth depth) const {
  if (last_seconds_.contains(depth)) {
    return last_seconds_.at(depth);
  }
  const double other = last_seconds_.rbegin()->second;
  return std::max(0.0, other + (depth == Depth::kBackend ? backend_seconds_ : -backend_seconds_));
}

}  // namespace compilescope
