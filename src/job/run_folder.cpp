#include "job/run_folder.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <ctime>
#include <thread>
#include <utility>

#include "base/containers.h"
#include "base/environment.h"
#include "base/error.h"
#include "base/function_ref.h"
#include "base/output.h"
#include "base/strings.h"
#include "job/full_disk.h"
#include "job/process_tree.h"
#include "job/same_job.h"
#include "read/recording/attempts.h"

namespace compilescope {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDefaultParent = ".compilescope";
constexpr std::string_view kPartPrefix = "part-";
// Generous, for the clocks of two nodes and the attribute caches of a network file system.
constexpr auto kLongestSilence = std::chrono::seconds(90);

std::string host_name() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string local_time_stamp() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  ::localtime_r(&now, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y%m%d-%H%M%S", &parts)};
}

[[noreturn]] void fail_to_make(const fs::path& folder, const std::error_code& error) {
  throw Error(fmt::format("cannot make the folder {}: {}", folder.string(), error.message()),
              "Name a new or empty folder that you may write to, with -o.");
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (std::error_code ignored; error && !fs::is_directory(folder, ignored)) {
    fail_to_make(folder, error);
  }
}

// Making a folder is atomic, on network file systems too, so no two callers get the same one.
fs::path make_first_free(FunctionRef<fs::path(int attempt)> candidate) {
  for (int attempt = 0;; ++attempt) {
    fs::path folder = candidate(attempt);
    std::error_code error;
    if (fs::create_directory(folder, error)) {
      return folder;
    }
    if (error && error != std::errc::file_exists) {
      fail_to_make(folder, error);
    }
  }
}

fs::path make_default_folder(std::string_view kind) {
  const fs::path parent = kDefaultParent;
  make_folder(parent);
  if (!fs::exists(parent / ".gitignore")) {
    write_file(parent / ".gitignore", "*\n");
  }
  const std::string name = fmt::format("{}-{}", kind, local_time_stamp());
  return make_first_free([&](int attempt) {
    return parent / (attempt == 0 ? name : fmt::format("{}-{}", name, attempt + 1));
  });
}

bool was_touched_lately(const fs::path& path) {
  std::error_code absent;
  const fs::file_time_type touched = fs::last_write_time(path, absent);
  return !absent && fs::file_time_type::clock::now() - touched < kLongestSilence;
}

// The job that made the first part owns the folder. It may have begun only a moment ago.
void require_same_job(const fs::path& first_part, const Manifest& ours) {
  constexpr int kLooks = 20;
  std::optional<Manifest> first = manifest_in(first_part);
  for (int look = 0; !first && look < kLooks; ++look) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    first = manifest_in(first_part);
  }
  if (first && is_another_job(*first, ours)) {
    throw Error(fmt::format("{} is in use by another job: {}", first_part.parent_path().string(),
                            shell_words(first->job.command)),
                "Name another folder with -o. If the two are nodes of one job, set NODE_RANK.");
  }
}

}  // namespace

std::vector<std::string> other_commands_in(const fs::path& folder,
                                           const std::vector<std::string>& command) {
  std::vector<std::string> others;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (const std::optional<Manifest> other = manifest_in(entry.path());
        other && !differ_only_in_numbers(other->job.command, command)) {
      add_once(others, shell_words(other->job.command));
    }
  }
  return others;
}

bool is_live_part(const fs::path& part) {
  const fs::path file = part / kManifestName;
  if (std::error_code absent; !fs::exists(file, absent)) {
    return was_touched_lately(part);  // Its launcher is about to write the manifest.
  }
  const std::optional<Manifest> manifest = manifest_in(part);
  return manifest && !manifest->job.exit_status && was_touched_lately(file) &&
         (manifest->host != host_name() ||
          process_exists(static_cast<pid_t>(manifest->launcher_pid)));
}

std::optional<fs::path> latest_default_run() {
  std::optional<fs::path> latest;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(kDefaultParent, absent)) {
    if (entry.path().filename().native().starts_with("run-")) {
      latest = std::max(latest, std::optional(entry.path()));
    }
  }
  return latest;
}

bool holds_live_run(const fs::path& folder) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().filename().native().starts_with(kPartPrefix) && entry.is_directory() &&
        is_live_part(entry.path())) {
      return true;
    }
  }
  return false;
}

std::vector<fs::path> logs_in(const fs::path& part) {
  std::error_code ignored;
  std::vector<fs::path> files(fs::directory_iterator(part, ignored), {});
  std::erase_if(files, [](const fs::path& file) { return file.extension() != ".log"; });
  return files;
}

fs::path make_output_folder(const std::optional<std::string>& wanted, std::string_view kind,
                            Sharing sharing) {
  if (!wanted) {
    return make_default_folder(kind);
  }
  fs::path folder = *wanted;
  make_folder(folder);
  // A job that Slurm has requeued keeps its id and its script, and so asks for the same folder.
  if (const int restart = parse_int(environment_value("SLURM_RESTART_COUNT")).value_or(0);
      restart > 0 && !fs::is_empty(folder) && !holds_live_run(folder)) {
    folder = attempt_folder(folder, restart);
    make_folder(folder);
  }
  if (!fs::is_empty(folder) && (sharing == Sharing::kAlone || !holds_live_run(folder))) {
    throw Error(
        fmt::format("{} is not empty, and nothing in it will be overwritten", folder.string()),
        "Name a new or empty folder with -o, or leave -o out.");
  }
  return folder;
}

RunPart::RunPart(const fs::path& run_folder, Manifest manifest) : manifest_(std::move(manifest)) {
  make_folder(run_folder);
  path_ = make_first_free([&](int attempt) {
    return fs::canonical(run_folder) / fmt::format("{}{}", kPartPrefix, attempt);
  });
  manifest_.host = host_name();
  manifest_.launcher_pid = ::getpid();
  manifest_.scheduler_job = scheduler_job();
  try {
    if (const fs::path first = path_.parent_path() / fmt::format("{}0", kPartPrefix);
        first != path_) {
      require_same_job(first, manifest_);
    }
    write_file(path_ / kManifestName, manifest_json(manifest_));
  } catch (const Error&) {
    fs::remove(path_);
    throw;
  }
}

bool RunPart::was_deleted() const {
  std::error_code unknown;
  return !fs::exists(path_ / kManifestName, unknown) && !unknown;
}

void RunPart::look_for_room() {
  manifest_.has_filled_disk = manifest_.has_filled_disk || is_disk_full(path_);
}

void RunPart::show_life() const {
  std::error_code ignored;
  fs::last_write_time(path_ / kManifestName, fs::file_time_type::clock::now(), ignored);
}

void RunPart::finish(const JobResult& result, bool stopped_at_step_limit, Reach reach) {
  manifest_.job.exit_status = result.exit_status;
  manifest_.job.interruption = result.interruption;
  manifest_.job.stopped_at_step_limit = stopped_at_step_limit;
  manifest_.reach = reach;
  write_file(path_ / kManifestName, manifest_json(manifest_));
}

}  // namespace compilescope
