#include "read/profile/reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "base/parallel.h"
#include "base/strings.h"
#include "base/wording.h"
#include "read/profile/accounting.h"
#include "read/profile/parse.h"

namespace compilescope {
namespace {

// One process may write several files, one for each window.
struct ProfiledProcess {
  std::optional<std::int64_t> pid;
  std::optional<int> rank;
  std::vector<std::string> files;
  ProcessProfile profile;
};

// The higher, the surer; 0 if they are not the same.
int likeness(const Process& process, const ProfiledProcess& profiled) {
  if (process.profile || (process.rank && profiled.rank && process.rank != profiled.rank)) {
    return 0;
  }
  if (process.pid && process.pid == profiled.pid) {
    const bool is_beside = std::ranges::any_of(process.files, [&](const std::string& file) {
      return folder_of(file) == folder_of(profiled.files.front());
    });
    return is_beside ? 4 : 3;
  }
  return process.rank && process.rank == profiled.rank ? 2 : 1;
}

class ProfileReader final : public FormatReader {
 public:
  explicit ProfileReader(const ReadOptions& options) : threads_(thread_count(options.threads)) {}

  bool recognises(const Source& source) const override {
    const std::string_view head = trim_start(source.head);
    const std::string_view first_key = between(head, "\"", "\"");
    return head.starts_with('{') && !contains(head, "\"saved_evidence\"") &&
           (first_key == "schemaVersion" || first_key == "deviceProperties" ||
            (contains(head, "\"traceEvents\"") && contains(head, "\"cpu_op\"")));
  }

  void add(Source& source) override {
    ProfileFile file = parse_profile(source.stream, threads_);
    if (file.store.events().empty() && !file.is_cut_short) {
      warn(WarningKind::kSkipped, "this file holds no event of torch.profiler", source.name);
      return;
    }
    ProfiledProcess& process =
        processes_[{file.rank, file.pid, std::string(folder_of(source.name))}];
    process.pid = file.pid;
    process.rank = file.rank;
    process.files.push_back(source.name);
    const std::size_t steps_before = process.profile.steps.size();
    account_for(file, process.profile);
    warn_of_losses(file, process.profile.steps.size() - steps_before, source.name);
  }

  void finish(Run& run) override {
    run.warnings.insert(run.warnings.end(), warnings_.begin(), warnings_.end());
    const bool is_one_to_one = processes_.size() == 1 && run.processes.size() == 1;
    for (auto& [key, profiled] : processes_) {
      if (profiled.profile.steps.empty()) {
        run.warnings.push_back(
            {WarningKind::kMissing, why_no_steps(profiled.profile), profiled.files.front()});
      }
      Process& process = process_for(profiled, is_one_to_one, run);
      process.rank = process.rank ? process.rank : profiled.rank;
      process.files.insert(process.files.end(), profiled.files.begin(), profiled.files.end());
      process.profile = std::make_shared<const ProcessProfile>(std::move(profiled.profile));
    }
  }

 private:
  static Process& process_for(const ProfiledProcess& profiled, bool is_one_to_one, Run& run) {
    const auto best = std::ranges::max_element(
        run.processes, {}, [&](const Process& process) { return likeness(process, profiled); });
    const int score = best == run.processes.end() ? 0 : likeness(*best, profiled);
    if (score < (is_one_to_one ? 1 : 2)) {
      return run.processes.emplace_back(Process{.pid = profiled.pid});
    }
    if (score < 3) {
      run.warnings.push_back({WarningKind::kNote,
                              "this profile and the log are from different processes; functions "
                              "are named rightly only if both compiled in the same order",
                              profiled.files.front()});
    }
    return *best;
  }

  static std::string why_no_steps(const ProcessProfile& profile) {
    return fmt::format(
        "this profile has no steady step, as {}; profile after the warm-up, which "
        "`compilescope run --profile` does by itself",
        profile.steps_left_out > 0 ? "each of its steps compiled or was cut short"
                                   : "it holds no whole step and no compiled call");
  }

  void warn_of_losses(const ProfileFile& file, std::size_t steps, const std::string& name) {
    if (file.is_cut_short) {
      warn(WarningKind::kDamaged, "this profile is cut short, so its steps may lack events", name);
    }
    if (file.damaged_events > 0) {
      warn(WarningKind::kDamaged, "some events of this profile are not valid JSON", name);
      warnings_.back().count = file.damaged_events;
    }
    if (file.store.horizon()) {
      warn(WarningKind::kSkipped,
           fmt::format("this profile has over a million events, so only its last {} were used",
                       counted(static_cast<std::int64_t>(steps), "step")),
           name);
    }
  }

  void warn(WarningKind kind, std::string message, const std::string& file) {
    warnings_.push_back({kind, std::move(message), file});
  }

  unsigned threads_;
  std::map<std::tuple<std::optional<int>, std::optional<std::int64_t>, std::string>,
           ProfiledProcess>
      processes_;
  std::vector<Warning> warnings_;
};

}  // namespace

std::unique_ptr<FormatReader> make_profile_reader(const ReadOptions& options) {
  return std::make_unique<ProfileReader>(options);
}

}  // namespace compilescope
