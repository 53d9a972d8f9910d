#include "read/runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/strings.h"
#include "base/wording.h"
#include "read/log_dates.h"

namespace compilescope {
namespace {

constexpr double kFarApartSeconds = 3600;
constexpr std::size_t kMostRunsListed = 8;

using Indices = std::vector<std::size_t>;

std::string_view first_file(const Process& process) {
  return process.files.empty() ? std::string_view() : process.files.front();
}

std::optional<double> first_compile_time(const Process& process) {
  return process.compiles.empty() ? std::nullopt : process.compiles.front().start;
}

// Removes the other processes, and the warnings about files that only they came from.
void keep_only(const std::vector<bool>& is_kept, Run& run) {
  std::vector<Process> kept;
  std::set<std::string> dropped_files;
  for (std::size_t index = 0; index < is_kept.size(); ++index) {
    Process& process = run.processes[index];
    if (is_kept[index]) {
      kept.push_back(std::move(process));
    } else {
      dropped_files.insert(process.files.begin(), process.files.end());
    }
  }
  for (const Process& process : kept) {
    for (const std::string& file : process.files) {
      dropped_files.erase(file);
    }
  }
  run.processes = std::move(kept);
  std::erase_if(run.warnings,
                [&](const Warning& warning) { return dropped_files.contains(warning.file); });
}

// Traces tell the year. Without it, the earliest date is the one after the longest silence.
std::vector<double> start_times(const std::vector<Process>& processes) {
  const bool has_years = std::ranges::all_of(
      processes, [](const Process& process) { return first_compile_time(process).has_value(); });
  std::vector<double> times;
  times.reserve(processes.size());
  for (const Process& process : processes) {
    times.push_back(
        (has_years ? first_compile_time(process) : seconds_into_year(process.first_logged))
            .value_or(-1));
  }
  std::vector<double> known = times;
  std::erase(known, -1);
  if (has_years || known.empty()) {
    return times;
  }
  std::ranges::sort(known);
  double earliest = known.front();
  double longest = known.front() + kSecondsInYear - known.back();
  for (std::size_t index = 1; index < known.size(); ++index) {
    if (known[index] - known[index - 1] > longest) {
      longest = known[index] - known[index - 1];
      earliest = known[index];
    }
  }
  for (double& time : times) {
    time += time >= 0 && time < earliest ? kSecondsInYear : 0;
  }
  return times;
}

// Processes that are known to belong to one run.
struct Group {
  Indices processes;
  std::set<int> ranks;
  double start = 0;
};

// Whether two processes of one file ran together, whatever their ranks. A forked child writes to
// its parent's trace, and each engine of a server prints to one console as its own rank 0.
bool ran_together(const Process& later, const Process& first) {
  if (first_file(later) != first_file(first) || later.pid == first.pid || later.compiles.empty() ||
      first.compiles.empty()) {
    return false;
  }
  return later.has_trace ? later.compiles.front().id != first.compiles.front().id
                         : later.rank == first.rank && seconds_apart(later, first) == 0;
}

// A folder in which no rank repeats is one group; elsewhere each process is its own.
std::vector<Group> groups_of(const std::vector<Process>& processes) {
  const std::vector<double> times = start_times(processes);
  std::map<std::string_view, std::vector<Group>> folders;
  for (std::size_t index = 0; index < processes.size(); ++index) {
    const Process& process = processes[index];
    std::vector<Group>& groups = folders[folder_of(first_file(process))];
    if (groups.empty() || !ran_together(process, processes[groups.back().processes.front()])) {
      groups.push_back({.start = times[index]});
    }
    groups.back().processes.push_back(index);
    if (process.rank) {
      groups.back().ranks.insert(*process.rank);
    }
  }
  std::vector<Group> all;
  for (auto& [folder, groups] : folders) {
    Group whole{.start = groups.front().start};
    std::size_t ranks = 0;
    for (const Group& group : groups) {
      whole.processes.insert(whole.processes.end(), group.processes.begin(), group.processes.end());
      whole.ranks.insert(group.ranks.begin(), group.ranks.end());
      whole.start = std::min(whole.start, group.start);
      ranks += group.ranks.size();
    }
    if (ranks == whole.ranks.size()) {
      groups = {std::move(whole)};
    }
    all.insert(all.end(), groups.begin(), groups.end());
  }
  std::ranges::stable_sort(all, {}, &Group::start);
  return all;
}

// Oldest first. Between two starts of one rank, a run ends at the longest pause.
std::vector<Indices> split_into_runs(const std::vector<Process>& processes) {
  const std::vector<Group> groups = groups_of(processes);
  Indices starts = {0};
  std::map<int, std::size_t> latest_of_rank;
  const auto pause_before = [&](std::size_t at) { return groups[at].start - groups[at - 1].start; };
  for (std::size_t index = 0; index < groups.size(); ++index) {
    std::optional<std::size_t> repeated;
    for (const int rank : groups[index].ranks) {
      const auto [latest, is_new] = latest_of_rank.emplace(rank, index);
      if (!is_new && latest->second >= starts.back()) {
        repeated = std::max(repeated.value_or(0), latest->second);
      }
      latest->second = index;
    }
    if (repeated) {
      std::size_t cut = index;
      for (std::size_t at = index - 1; at > *repeated; --at) {
        cut = pause_before(at) > pause_before(cut) ? at : cut;
      }
      starts.push_back(cut);
    }
  }
  std::vector<Indices> runs;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    if (runs.size() < starts.size() && starts[runs.size()] == index) {
      runs.emplace_back();
    }
    runs.back().insert(runs.back().end(), groups[index].processes.begin(),
                       groups[index].processes.end());
  }
  return runs;
}

// "12-25 04:13:23"
std::string readable_date(const std::string& logged) {
  return logged.size() < 2 ? "no date" : logged.substr(0, 2) + "-" + logged.substr(2);
}

std::string list_runs(const std::vector<Indices>& runs, const std::vector<Process>& processes) {
  std::vector<std::string> items;
  for (std::size_t index = runs.size() - std::min(runs.size(), kMostRunsListed);
       index < runs.size(); ++index) {
    items.push_back(fmt::format("{}: {}, {}", index + 1,
                                readable_date(processes[runs[index].front()].first_logged),
                                counted(std::ssize(runs[index]), "process", "processes")));
  }
  return join(items, "; ");
}

void warn_of_distant_dates(Run& run) {
  const std::vector<double> times = start_times(run.processes);
  std::multimap<double, const Process*> by_start;
  for (std::size_t index = 0; index < times.size(); ++index) {
    if (!run.processes[index].first_logged.empty()) {
      by_start.emplace(times[index], &run.processes[index]);
    }
  }
  if (by_start.empty()) {
    return;
  }
  const Process& first = *by_start.begin()->second;
  const Process& last = *by_start.rbegin()->second;
  if (first_file(first) != first_file(last) && seconds_apart(first, last) > kFarApartSeconds) {
    run.warnings.push_back(
        {WarningKind::kNote,
         fmt::format("these logs are read as one run, as no rank repeats, but their dates lie far "
                     "apart: {} in {}, and {} in {}",
                     readable_date(first.first_logged), base_name(first_file(first)),
                     readable_date(last.first_logged), base_name(first_file(last)))});
  }
}

}  // namespace

void drop_copies(Run& run) {
  using Identity = std::tuple<std::optional<int>, std::optional<std::int64_t>, std::string_view,
                              std::optional<double>>;
  std::map<Identity, std::size_t> fullest;
  std::vector<bool> is_kept(run.processes.size(), true);
  const auto fullness = [&](std::size_t index) {
    const Process& process = run.processes[index];
    return std::tuple(process.compiles.size(), std::string_view(process.last_logged),
                      process.recording != nullptr);
  };
  for (std::size_t index = 0; index < run.processes.size(); ++index) {
    const Process& process = run.processes[index];
    // Processes of one console log may differ only in what their launcher calls them.
    if (!process.has_trace && !process.recording) {
      continue;
    }
    const auto [known, is_new] = fullest.emplace(
        Identity(process.rank, process.pid, process.first_logged, first_compile_time(process)),
        index);
    if (!is_new) {
      const bool is_fuller = fullness(index) > fullness(known->second);
      is_kept[is_fuller ? std::exchange(known->second, index) : index] = false;
    }
  }
  keep_only(is_kept, run);
}

void sort_processes(std::vector<Process>& processes) {
  std::ranges::stable_sort(processes, {}, [](const Process& process) {
    return std::tuple(process.rank.value_or(INT_MAX), std::string_view(process.first_logged),
                      process.pid);
  });
}

void choose_run(const RunChoice& choice, Run& run) {
  const std::vector<Indices> runs = split_into_runs(run.processes);
  if (choice.number && std::cmp_greater(*choice.number, std::max<std::size_t>(runs.size(), 1))) {
    throw Error(fmt::format("there is no run {}: the logs hold {}", *choice.number,
                            counted(std::ssize(runs), "run")),
                fmt::format("Choose one of these with --run: {}", list_runs(runs, run.processes)));
  }
  if (runs.size() < 2) {
    warn_of_distant_dates(run);
    return;
  }
  if (choice.takes_all) {
    return;
  }
  const std::size_t number = choice.number ? static_cast<std::size_t>(*choice.number) : runs.size();
  std::string message = fmt::format(
      "ranks repeat, so these logs hold {} runs ({}); this is {}run {}. Choose with --run N or "
      "--run all",
      runs.size(), list_runs(runs, run.processes), number == runs.size() ? "the latest, " : "",
      number);
  std::vector<bool> is_kept(run.processes.size());
  for (const std::size_t index : runs.at(number - 1)) {
    is_kept[index] = true;
  }
  keep_only(is_kept, run);
  run.warnings.push_back({WarningKind::kSkipped, std::move(message)});
}

}  // namespace compilescope
