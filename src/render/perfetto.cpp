#include "render/perfetto.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "base/containers.h"
#include "base/error.h"
#include "base/strings.h"
#include "model/profile.h"
#include "model/recording.h"
#include "render/chrome_trace.h"

namespace compilescope {
namespace {

constexpr double kMicroseconds = 1e6;

std::optional<double> first_time(const Run& run) {
  std::optional<double> first;
  const auto see = [&](double time) {
    first = std::isfinite(time) ? std::min(first.value_or(time), time) : first;
  };
  for (const Process& process : run.processes) {
    for (const Compile& compile : process.compiles) {
      see(compile.start.value_or(NAN) * kMicroseconds);
    }
    if (process.recording && !process.recording->steps.empty()) {
      see(process.recording->steps.front().start * kMicroseconds);
    }
    for (std::size_t i = 0; process.profile && i < process.profile->spans.size(); ++i) {
      see(process.profile->spans[i].start);
    }
  }
  return first;
}

std::vector<Slice> step_slices(const Process& process) {
  std::vector<Slice> slices;
  for (std::size_t i = 0; process.recording && i < process.recording->steps.size(); ++i) {
    const Step& step = process.recording->steps[i];
    const double start = std::round(step.start * kMicroseconds);
    slices.push_back({step.is_fold() ? fmt::format("steps {}-{}", step.index, step.last_index())
                                     : fmt::format("step {}", step.index),
                      "step", start, start + std::round(step.seconds * kMicroseconds)});
  }
  return slices;
}

class ProcessTracks {
 public:
  ProcessTracks(const Report& report, std::uint32_t index, const FindingsByCompile& findings,
                const CompileEvents* events)
      : report_(report),
        index_(index),
        process_(report.run.processes[index]),
        findings_(findings),
        events_(events) {}

  void write(ChromeTrace& trace) {
    for (std::uint32_t compile = 0; compile < process_.compiles.size(); ++compile) {
      add_compile(compile);
    }
    trace.begin_process(process_.rank ? fmt::format("rank {}", *process_.rank)
                                      : fmt::format("process {}", process_.pid.value_or(index_)));
    trace.add_track("steps", step_slices(process_));
    trace.add_track("compiles", std::move(compiles_));
    trace.add_track("compile phases", std::move(phases_));
    trace.add_track("graph breaks", std::move(breaks_));
    write_runtime(trace);
  }

 private:
  // "recompile (shape): Decoder.forward"
  Slice compile_slice(std::uint32_t index, double start) const {
    const Compile& compile = process_.compiles[index];
    Slice slice{.category = compile.is_recompile ? "recompile" : "compile",
                .start = start,
                .end = start + (compile.phases ? compile.phases->forward() * kMicroseconds : 0),
                .details = {{"id", to_string(compile.id)},
                            {"at", short_place(compile.function)},
                            {"outcome", std::string(to_string(compile.outcome))}}};
    std::vector<std::string> causes;
    std::vector<std::string> titles;
    for (auto [entry, end] = findings_.equal_range({index_, index}); entry != end; ++entry) {
      add_once(titles, entry->second->title);
      if (const std::optional<Cause> cause = entry->second->cause) {
        add_once(causes, to_string(*cause));
      }
    }
    if (!titles.empty()) {
      slice.details.emplace_back("why", join(titles, " "));
    }
    slice.name = fmt::format("{}{}: {}", compile.limit_hit ? "recompile limit" : slice.category,
                             causes.empty() ? "" : fmt::format(" ({})", join(causes, ", ")),
                             report_.compile_names[index_][index]);
    return slice;
  }

  void add_compile(std::uint32_t index) {
    const Compile& compile = process_.compiles[index];
    const SharedText& name = report_.compile_names[index_][index];
    names_[compile.id] = name;
    if (!compile.start) {
      return;
    }
    const double start = *compile.start * kMicroseconds;
    compiles_.push_back(compile_slice(index, start));
    if (compile.backward_start && compile.phases) {
      const double backward = *compile.backward_start * kMicroseconds;
      compiles_.push_back({fmt::format("compile backward: {}", name), "compile", backward,
                           backward + compile.phases->backward * kMicroseconds});
    }
    // A break has no time of its own in the log; it ends the first attempt.
    const double broken = start + (compile.phases ? compile.phases->restarts * kMicroseconds : 0);
    for (const GraphBreak& message : compile.breaks) {
      const Location* line = innermost_user_line(message.stack);
      breaks_.push_back(
          {fmt::format("break at {}", short_place(line != nullptr ? *line : compile.function)),
           "break",
           broken,
           broken,
           true,
           {{"reason", message.title.str()}, {"id", to_string(compile.id)}}});
    }
    add_phases(compile, start);
  }

  void add_phases(const Compile& compile, double start) {
    const std::vector<CompilePhase> logged =
        events_ != nullptr ? events_->phases_of(compile.artifacts) : std::vector<CompilePhase>();
    for (const CompilePhase& phase : logged) {
      phases_.push_back({phase.name.str(), "phase", phase.start, phase.end});
    }
    if (!logged.empty() || !compile.phases) {
      return;
    }
    for (const PhaseName& phase : kPhaseNames) {
      const double time = (*compile.phases).*phase.member * kMicroseconds;
      if (time > 0 && phase.member != &Phases::backward) {
        phases_.push_back({fmt::format("{} (in all)", phase.label), "phase", start, start + time});
        start += time;
      }
    }
  }

  void write_runtime(ChromeTrace& trace) const {
    std::map<std::pair<bool, int>, std::vector<Slice>> tracks;
    for (std::size_t i = 0; process_.profile && i < process_.profile->spans.size(); ++i) {
      const RuntimeSpan& span = process_.profile->spans[i];
      const auto known = names_.find(span.frame);
      const std::string owner = known != names_.end() ? known->second.str() : to_string(span.frame);
      tracks[{span.is_on_device, span.thread}].push_back(
          {owner.empty() ? span.name.str() : fmt::format("{}: {}", span.name, owner),
           span.is_on_device ? "kernel" : "runtime", span.start, span.start + span.duration});
    }
    for (auto& [key, slices] : tracks) {
      trace.add_track(key.first ? "device" : "runtime", std::move(slices));
    }
  }

  const Report& report_;
  std::uint32_t index_;
  const Process& process_;
  const FindingsByCompile& findings_;
  const CompileEvents* events_;
  std::map<CompileId, SharedText> names_;
  std::vector<Slice> compiles_;
  std::vector<Slice> phases_;
  std::vector<Slice> breaks_;
};

}  // namespace

void write_perfetto(const Report& report, const CompileEvents* events, Output& output) {
  const std::optional<double> first = first_time(report.run);
  if (!first) {
    throw Error("these logs hold no times to put on a timeline",
                "Record the job with: compilescope run -- python train.py");
  }
  const FindingsByCompile findings = findings_by_compile(report);
  // A compile's first event comes a little before the start in its metrics.
  const double origin = (std::floor(*first / kMicroseconds) - 1) * kMicroseconds;
  JsonWriter json(2);
  json.object([&] {
    json.field("displayTimeUnit", "ms");
    json.key("otherData").object([&] {
      json.field("epoch_seconds_at_zero", origin / kMicroseconds);
    });
    json.key("traceEvents").array([&] {
      ChromeTrace trace(json, output, origin);
      for (std::uint32_t index = 0; index < report.run.processes.size(); ++index) {
        ProcessTracks(report, index, findings, events).write(trace);
      }
    });
  });
  output.write(json.take() + "\n");
}

}  // namespace compilescope
