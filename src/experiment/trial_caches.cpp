#include "experiment/trial_caches.h"

#include <iterator>
#include <utility>

namespace compilescope {
namespace {

namespace fs = std::filesystem;

// The names are those of remedies/python/fast_restart.
constexpr std::string_view kPortableName = "portable.zip";
constexpr std::string_view kChecksumsName = "checksums.json";

void copy_tree(const fs::path& from, const fs::path& to) {
  fs::copy(from, to, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
}

void copy_portable_files(const fs::path& from, const fs::path& to) {
  for (const fs::path& job : fs::directory_iterator(from)) {
    for (const fs::path& file :
         fs::is_directory(job) ? fs::directory_iterator(job) : fs::directory_iterator()) {
      if (file.extension() == fs::path(kPortableName).extension()) {
        fs::create_directory(to / job.filename(), job);
        fs::copy(file, to / job.filename());
      }
    }
  }
}

// One kernel shows as much as all would, and each takes seconds to build again.
void cut_files_off(const fs::path& root) {
  bool has_cut_kernel = false;
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(root)) {
    const bool is_spared = file.path().extension() == ".so"
                               ? std::exchange(has_cut_kernel, true)
                               : file.path().filename() == kChecksumsName;
    if (file.is_regular_file() && !file.is_symlink() && !is_spared) {
      fs::resize_file(file, file.file_size() / 2);
    }
  }
}

}  // namespace

TrialCaches::TrialCaches()
    : scratch_(std::make_shared<ScratchFolder>()),
      temporary_(new_folder()),
      lasting_(new_folder()),
      headers_(new_folder()) {}

TrialCaches TrialCaches::for_next_start(Caches what) const {
  if (what == Caches::kEmpty) {
    return {};
  }
  TrialCaches next = *this;
  if (what == Caches::kAsLeft || what == Caches::kShared) {
    return next;
  }
  next.temporary_ = new_folder();
  if (what == Caches::kLastingOnly || what == Caches::kPortableFile) {
    next.headers_ = new_folder();
  }
  if (what == Caches::kLastingOnly) {
    return next;
  }
  next.lasting_ = new_folder();
  if (what == Caches::kPortableFile) {
    copy_portable_files(lasting_, next.lasting_);
    return next;
  }
  copy_tree(temporary_, next.temporary_);
  copy_tree(lasting_, next.lasting_);
  if (what == Caches::kDamaged) {
    cut_files_off(next.lasting_);
  }
  return next;
}

std::map<std::string, std::string> TrialCaches::environment() const {
  return {{"TORCHINDUCTOR_CACHE_DIR", (temporary_ / "inductor").string()},
          {"TRITON_CACHE_DIR", (temporary_ / "triton").string()},
          {"COMPILE_CACHE_DIR", lasting_.string()},
          {"TRITON_CACHE_MANAGER", "triton.runtime.cache:FileCacheManager"},
          {"TORCHINDUCTOR_FX_GRAPH_REMOTE_CACHE", "0"},
          {"TORCHINDUCTOR_AUTOGRAD_REMOTE_CACHE", "0"},
          {"TORCHINDUCTOR_AUTOTUNE_REMOTE_CACHE", "0"},
          {"TORCHINDUCTOR_BUNDLED_AUTOTUNE_REMOTE_CACHE", "0"},
          {"TORCH_DYNAMO_AUTOMATIC_DYNAMIC_REMOTE_PGO", "0"}};
}

std::string TrialCaches::portable_file() const {
  for (const fs::path& job : fs::directory_iterator(lasting_)) {
    if (fs::exists(job / kPortableName)) {
      return job.filename() / kPortableName;
    }
  }
  return "";
}

fs::path TrialCaches::new_folder() const {
  const fs::path folder =
      root() / std::to_string(std::distance(fs::directory_iterator(root()), {}));
  fs::create_directory(folder, root());  // As private as that.
  return folder;
}

}  // namespace compilescope
