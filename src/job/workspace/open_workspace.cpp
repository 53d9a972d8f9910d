#include "job/workspace/open_workspace.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

#include "base/containers.h"
#include "base/environment.h"
#include "base/error.h"
#include "base/strings.h"
#include "base/wording.h"
#include "input/file.h"
#include "job/full_disk.h"
#include "job/workspace/enclosures.h"
#include "job/workspace/layout.h"

namespace compilescope {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr auto kTimeBetweenChecks = std::chrono::milliseconds(200);
constexpr int kRestPerCheck = 50;  // Counting many files must not take a core from the job.
constexpr std::uintmax_t kLargestReserve = 1'000'000'000;
constexpr int kReserveDivisor = 10;

// Lasts as long as this program, so that only its first job downloads a model.
const ScratchFolder& downloads() {
  static const ScratchFolder folder;
  return folder;
}

std::string real_path(const fs::path& path) {
  std::error_code ignored;
  const fs::path real = fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  return real.has_filename() ? real : real.parent_path();
}

std::vector<std::string> model_caches() {
  const auto variable_or = [](const char* name, const fs::path& otherwise) {
    return environment_value(name).empty() ? otherwise : fs::path(environment_value(name));
  };
  const fs::path home = variable_or("HOME", "/");
  const fs::path parent = variable_or("XDG_CACHE_HOME", home / ".cache");
  // Only the folders for downloads: people keep their own results beside them.
  const fs::path hugging_face = variable_or("HF_HOME", parent / "huggingface");
  std::vector<std::string> candidates = {
      real_path(hugging_face / "hub"), real_path(hugging_face / "datasets"),
      real_path(variable_or("TORCH_HOME", parent / "torch") / "hub")};
  for (const char* name :
       {"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_DATASETS_CACHE", "TRANSFORMERS_CACHE"}) {
    candidates.push_back(real_path(environment_value(name)));
  }
  std::ranges::sort(candidates);
  std::vector<std::string> caches;
  for (const std::string& cache : candidates) {
    // A folder that holds the job's own files must start afresh each time.
    const bool holds_more = is_within(real_path("."), cache) || is_within(real_path(home), cache) ||
                            is_within(downloads().path().native(), cache);
    if (!cache.empty() && !holds_more && !is_within_any(cache, caches)) {
      caches.push_back(cache);
    }
  }
  return caches;
}

fs::path bytecode_folder(const fs::path& source) {
  return source.parent_path() / "__pycache__";
}

Layout layout_for(const JobSpec& spec, const fs::path& scratch, const fs::path& memory_scratch) {
  Layout layout{.scratch = scratch,
                .memory_scratch = memory_scratch,
                .downloads = downloads().path(),
                .caches = model_caches(),
                .named = {real_path("."), real_path(environment_value("HOME")),
                          scratch.parent_path(), "/tmp", "/var/tmp"}};
  for (const fs::path& folder : spec.workspace->kept) {
    layout.kept.push_back(real_path(folder));
  }
  if (spec.output_file) {
    if (const Descriptor file(::open(spec.output_file->c_str(), O_WRONLY | O_CREAT, 0666));
        file.get() < 0) {
      throw Error(fmt::format("cannot write {}: {}", spec.output_file->string(),
                              std::generic_category().message(errno)),
                  "Choose another folder with -o.");
    }
    layout.kept.push_back(real_path(*spec.output_file));
  }
  for (const std::string& word : spec.command) {
    layout.named.push_back(real_path(after_last(word, "=")));
  }
  for (const auto& [file, bytes] : spec.workspace->files) {
    layout.named.push_back(bytecode_folder(real_path(file)));
  }
  layout.named.insert(layout.named.end(), layout.caches.begin(), layout.caches.end());
  return layout;
}

// Python never checks some kinds of .pyc against their source.
void remove_bytecode(const fs::path& source) {
  std::error_code ignored;
  const std::vector<fs::path> cached(fs::directory_iterator(bytecode_folder(source), ignored), {});
  for (const fs::path& file : cached) {
    if (file.filename().native().starts_with(source.stem().native() + ".")) {
      fs::remove(file);
    }
  }
}

void put_file(const fs::path& file, std::string_view bytes) {
  std::error_code absent;
  const fs::file_status before = fs::status(file);
  const fs::file_time_type changed = fs::last_write_time(file, absent);
  fs::create_directories(file.parent_path());
  ::unlink(file.c_str());  // It may be read-only.
  const Descriptor output = open_descriptor(file, O_WRONLY | O_CREAT | O_TRUNC);
  checked(write_all(output.get(), bytes) ? 0 : -1, file.native());
  if (!absent) {
    fs::permissions(file, before.permissions());
    // Bytecode that is cached elsewhere would pass for a file of the same size and second.
    fs::last_write_time(file,
                        std::max(fs::last_write_time(file), changed + std::chrono::seconds(2)));
  }
}

// A descriptor from the shell, as in `3>>log`, would lead past the enclosure.
void cut_inherited_files() {
  const Descriptor nothing = open_descriptor("/dev/null", O_RDWR);
  for (const int number : open_descriptors()) {
    struct stat status{};
    ::fstat(number, &status);
    const bool is_inherited = number > STDERR_FILENO && ::fcntl(number, F_GETFD) == 0;
    const bool writes = (::fcntl(number, F_GETFL) & O_ACCMODE) != O_RDONLY;
    if (is_inherited && (S_ISDIR(status.st_mode) || (S_ISREG(status.st_mode) && writes))) {
      ::dup2(nothing.get(), number);
    }
  }
}

void switch_trackers_off(const fs::path& scratch) {
  const std::map<std::string, std::string> settings = {
      {"WANDB_MODE", "disabled"},
      {"COMET_AUTO_LOG_DISABLE", "1"},
      {"COMET_START_ONLINE", "0"},
      {"COMET_MODE", "offline"},
      // MLflow has no switch, so it gets a store that is thrown away.
      {"MLFLOW_TRACKING_URI", "file://" + (scratch / "mlruns").string()},
      {"MLFLOW_ALLOW_FILE_STORE", "true"}};
  for (const auto& [name, value] : settings) {
    ::setenv(name.c_str(), value.c_str(), 1);
  }
  for (const char* name : {"MLFLOW_RUN_ID", "MLFLOW_EXPERIMENT_ID", "MLFLOW_REGISTRY_URI"}) {
    ::unsetenv(name);
  }
}

// What these ask a service or another machine to run is no descendant of ours.
void refuse_remote_start(const std::vector<std::string>& command) {
  constexpr std::array<std::string_view, 6> kClients = {"docker", "ssh",  "kubectl",
                                                        "sbatch", "qsub", "bsub"};
  if (!command.empty() && has(kClients, base_name(command.front()))) {
    throw Error(fmt::format("{} would start the job where your files cannot be protected",
                            base_name(command.front())),
                "Run compilescope there, directly around the job's Python or torchrun.");
  }
}

std::unique_ptr<Enclosure> make_enclosure(Way way, [[maybe_unused]] const Layout& layout) {
  if (way == Way::kNone) {
    return std::make_unique<Enclosure>();
  }
#ifdef COMPILESCOPE_NO_LINUX_CODE
  throw Error("it needs Linux on x86-64 or Arm", "");
#else
  return way == Way::kOverlay ? make_overlay(layout) : make_redirect(layout);
#endif
}

}  // namespace

OpenWorkspace::OpenWorkspace(const JobSpec& spec, Way way) : spec_(spec), way_(way) {
  if (way == Way::kNone && !spec_.workspace->files.empty()) {
    throw Error("a changed source file cannot be tried with COMPILESCOPE_PROTECTION=none",
                "Use Linux, with user namespaces or ptrace allowed, and leave it unset.");
  }
  if (way != Way::kNone) {
    refuse_remote_start(spec.command);
  }
  if (::access(kSharedMemory, W_OK) == 0) {
    memory_scratch_.emplace(kSharedMemory);
  }
  enclosure_ = make_enclosure(
      way, layout_for(spec, scratch_.path(), memory_scratch_ ? memory_scratch_->path() : ""));
}

void OpenWorkspace::move_in() const {
  for (const auto& [file, bytes] : spec_.workspace->files) {
    remove_bytecode(real_path(file));
    if (bytes) {
      put_file(real_path(file), *bytes);
    } else {
      fs::remove(file);
    }
  }
  cut_inherited_files();
  switch_trackers_off(scratch_.path());
}

void OpenWorkspace::check_space() const {
  const std::string parent = scratch_.path().parent_path();
  if (scratch_.bytes_used() + downloads().bytes_used() > scratch_limit()) {
    throw Error(fmt::format("a trial was stopped at its limit of {} of scratch space in {}",
                            format_bytes(scratch_limit()), parent),
                fmt::format("{} Or let the job save less when COMPILESCOPE_TRIAL is set.",
                            kHowToGetScratch));
  }
  // A file that is being copied, or is open and deleted, shows only in the disk's free space.
  std::error_code unknown;
  static const std::uint64_t reserve =
      std::min(kLargestReserve, fs::space(parent, unknown).available / kReserveDivisor);
  if (fs::space(parent, unknown).available < reserve || is_disk_full(scratch_.path())) {
    throw Error(fmt::format("a trial was stopped, as the disk of {} is almost full", parent),
                "Free some space, or set TMPDIR to a folder on a larger disk.");
  }
}

void OpenWorkspace::explain_failure() const {
  check_space();
  if (way_ == Way::kOverlay && spec_.output_file &&
      contains(read_file(*spec_.output_file), std::generic_category().message(EOVERFLOW))) {
    throw Error(fmt::format("a trial failed, as the overlay cannot change files of another owner "
                            "or group; its output is in {}",
                            spec_.output_file->string()),
                "Set COMPILESCOPE_PROTECTION=redirect, which can.");
  }
}

void OpenWorkspace::check_space_when_due() {
  if (const Clock::time_point start = Clock::now(); start >= next_check_) {
    check_space();
    next_check_ = start + kTimeBetweenChecks + (Clock::now() - start) * kRestPerCheck;
  }
}

}  // namespace compilescope
