#include "job/recorded_job.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "base/embedded_file.h"
#include "base/environment.h"
#include "base/error.h"
#include "base/json_writer.h"
#include "base/output.h"
#include "base/strings.h"
#include "job/run_folder.h"
#include "job/scratch_folder.h"
#include "job/step_limit.h"
#include "job/workspace/protection.h"
#include "read/recording/gaps.h"

namespace compilescope {

std::span<const EmbeddedFile> recorder_files();

namespace {

namespace fs = std::filesystem;

constexpr std::string_view kProfilingModule = "profiling";
constexpr double kSecondsBetweenSignsOfLife = 10;

// What the job needs only while it runs: the recorder's code, its settings and its markers. It lies
// in the run folder because that is the one place which every process of the job can see.
class JobKit {
 public:
  JobKit(const fs::path& part, const RecordSpec& spec) : root_(part / ".recorder") {
    if (contains(root_.native(), ":")) {
      throw Error(fmt::format("Python cannot load the recorder from {}, whose path has a colon",
                              part.parent_path().string()),
                  "Name another folder with -o.");
    }
    for (const EmbeddedFile& file : recorder_files()) {
      fs::create_directories((code() / file.path).parent_path());
      write_file(code() / file.path, file.bytes);
    }
    fs::create_directory(markers());
    write_file(root_ / "settings.json", settings_json(spec));
  }
  ~JobKit() {
    std::error_code ignored;
    fs::remove_all(root_, ignored);
  }
  JobKit(const JobKit&) = delete;
  JobKit& operator=(const JobKit&) = delete;

  fs::path code() const { return root_ / "compilescope" / "_recorder"; }
  fs::path markers() const { return root_ / "markers"; }

  void remove_code() const {
    std::error_code ignored;
    fs::remove_all(code(), ignored);
  }

  Reach reach() const {
    if (fs::exists(markers() / "torch")) {
      return Reach::kTorch;
    }
    return fs::exists(markers() / "python") ? Reach::kPython : Reach::kNothing;
  }

 private:
  // Read by the recorder's settings.py.
  static std::string settings_json(const RecordSpec& spec) {
    JsonWriter json;
    json.object([&] {
      json.field("step_limit", spec.step_limit);
      json.field("has_idle_optimizer", spec.has_idle_optimizer);
      json.key("extensions").object([&] {
        for (const RecorderExtension& extension : spec.extensions) {
          json.key(extension.module).raw(extension.options_json);
        }
      });
    });
    return json.take();
  }

  fs::path root_;
};

std::string variable_of(const JobSpec& job, const char* name) {
  if (const auto own = job.environment.find(name); own != job.environment.end()) {
    return own->second;
  }
  return std::string(environment_value(name));
}

JobSpec with_recorder(JobSpec job, const JobKit& kit, const fs::path& part) {
  const std::string python_path = variable_of(job, "PYTHONPATH");
  job.environment["PYTHONPATH"] =
      (kit.code() / "boot").string() + (python_path.empty() ? "" : ":" + python_path);
  // For a Python that does not load the recorder. One that does takes the variable out again.
  if (variable_of(job, "TORCH_TRACE").empty()) {
    job.environment["TORCH_TRACE"] = part.string();
  }
  return job;
}

// The recorder ends a process that does not see this file, such as one that Slurm's daemon started.
class WorkspaceBadge {
 public:
  explicit WorkspaceBadge(JobSpec& job) {
    if (job.workspace && protection_in_force().way != Way::kNone) {
      const fs::path file = folder_.emplace().path() / "inside";
      job.workspace->files[file] = "";
      job.environment["COMPILESCOPE_WORKSPACE_BADGE"] = file;
    }
  }

 private:
  std::optional<ScratchFolder> folder_;
};

// Throws Error where a rerun's evidence must not be judged.
void check_rerun(const JobKit& kit, const RunPart& part) {
  const std::string folder = part.path().parent_path();
  if (part.was_deleted()) {
    throw Error(fmt::format("the job deleted {}, where its recording was", folder),
                std::string(kHowToKeepEvidence));
  }
  if (part.has_filled_disk()) {
    throw Error(fmt::format("the disk of {} is full, so the run cannot be judged", folder),
                "Free some space, or write to another disk with -o.");
  }
  if (fs::exists(kit.markers() / "outside")) {
    throw Error(
        "a process of the job was started where your files are not protected, and was ended",
        "Put compilescope inside the launcher, as in: srun compilescope fix -- python train.py");
  }
}

RecordResult run_in_part(const RecordSpec& spec, RunPart& part) {
  const JobKit kit(part.path(), spec);
  StepLimitWatch limit(kit.markers());
  bool is_at_limit = false;
  double next_sign_of_life = kSecondsBetweenSignsOfLife;
  JobSpec job = with_recorder(spec.job, kit, part.path());
  if (job.workspace) {
    job.workspace->kept.push_back(part.path());
  }
  const WorkspaceBadge badge(job);
  bool awaits_recorder = spec.needs_recorder;
  const auto has_escaped = [&] {
    // The logs first: the recorder leaves its marker before it starts one.
    const bool has_trace = awaits_recorder && !logs_in(part.path()).empty();
    awaits_recorder = awaits_recorder && kit.reach() != Reach::kTorch;
    return has_trace && awaits_recorder;
  };
  job.should_stop = [&](double elapsed) {
    if (elapsed > next_sign_of_life) {
      part.show_life();
      part.look_for_room();
      if (job.workspace) {
        check_rerun(kit, part);
      }
      next_sign_of_life = elapsed + kSecondsBetweenSignsOfLife;
    }
    is_at_limit = spec.step_limit && limit.should_stop(elapsed);
    return is_at_limit || has_escaped() || (spec.job.should_stop && spec.job.should_stop(elapsed));
  };
  RecordResult result{.part = part.path()};
  try {
    result.job = run_job(job);
    part.look_for_room();  // Before the kit's removal makes some.
    if (job.workspace || (spec.needs_recorder && part.was_deleted())) {
      check_rerun(kit, part);
    }
    if (has_escaped()) {
      throw Error(
          "the job does not load the recorder, so it cannot be stopped or changed for a trial",
          std::string(kHowRecorderIsLost));
    }
  } catch (const Error&) {
    std::error_code ignored;
    fs::remove_all(part.path(), ignored);
    throw;
  }
  if (part.was_deleted()) {
    result.is_deleted = true;
    return result;
  }
  kit.remove_code();  // On a full disk, that makes room for the manifest.
  try {
    part.finish(result.job, is_at_limit, kit.reach());
  } catch (const Error& error) {  // A full disk must not hide how the job ended.
    result.problem = error.what();
  }
  return result;
}

}  // namespace

RecorderExtension profiling_extension(int steps, std::optional<int> first_step) {
  JsonWriter json;
  json.object([&] {
    json.field("steps", steps);
    json.field("first_step", first_step);
  });
  return {std::string(kProfilingModule), json.take()};
}

RecordResult record_job(const RecordSpec& spec) {
  RunPart part(spec.folder,
               {.job = {.command = spec.job.command, .directory = fs::current_path().string()},
                .step_limit = spec.step_limit,
                .role = spec.role,
                .wants_profile = std::ranges::count(spec.extensions, kProfilingModule,
                                                    &RecorderExtension::module) > 0});
  if (spec.on_start) {
    spec.on_start(part.path());
  }
  return run_in_part(spec, part);
}

}  // namespace compilescope
