#include "job/workspace/protection.h"

#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <filesystem>

#include "base/environment.h"
#include "base/error.h"
#include "base/output.h"
#include "base/strings.h"
#include "base/wording.h"
#include "input/file.h"
#include "job/keeper.h"
#include "job/scratch_folder.h"
#include "job/workspace/open_workspace.h"

namespace compilescope {
namespace {

namespace fs = std::filesystem;

constexpr int kWaitsForProbe = 12;  // A minute, as a busy network file system is no obstacle.

struct Description {
  Way way;
  std::string_view id;
  std::string_view effect;
};

constexpr std::array<Description, 3> kWays = {{
    {Way::kOverlay, "overlay", "what a trial does to files is thrown away"},
    {Way::kRedirect, "redirect", "what a trial does to files is thrown away"},
    {Way::kNone, "none", "every trial REALLY writes and deletes your files"},
}};

Protection protection_by(const Description& description) {
  return {description.way, description.id,
          fmt::format("protection: {}, so {}. W&B, MLflow and Comet are off; other network calls "
                      "repeat, and so do requests to a database server or another service",
                      description.id, description.effect)};
}

// Changes a file, and moves and remakes its folder, in such a workspace. Returns what went wrong.
std::string obstacle_to(Way way) {
  const ScratchFolder folder;
  const fs::path file = folder.path() / "before" / "file";
  fs::create_directory(file.parent_path());
  write_file(file, "outside");
  try {
    const JobSpec spec{.workspace = Workspace{.files = {{file, "inside"}}}};
    OpenWorkspace workspace(spec, way);
    Keeper probe(workspace.enclosure(), true, [&] {
      workspace.move_in();
      fs::rename(file.parent_path(), folder.path() / "after");
      fs::create_directory(file.parent_path());
      const bool has_moved = read_file(folder.path() / "after" / "file") == "inside";
      ::_exit(has_moved && !fs::exists(file) ? 0 : 1);
    });
    for (int wait = 0; wait < kWaitsForProbe && !probe.poll(); ++wait) {
      probe.wait_for_all();
    }
    probe.kill_all();
    const bool works = probe.poll() == 0 && fs::exists(file) && read_file(file) == "outside";
    return works ? "" : "a test of it failed";
  } catch (const Error& error) {
    return error.what();
  }
}

Protection choose() {
  scratch_limit();  // A bad value is not the fault of any way.
  const std::string_view wanted = environment_value("COMPILESCOPE_PROTECTION");
  std::vector<std::string> obstacles;
  for (const Description& description : kWays) {
    if (wanted.empty() ? description.way == Way::kNone : description.id != wanted) {
      continue;
    }
    const std::string obstacle = description.way == Way::kNone ? "" : obstacle_to(description.way);
    if (obstacle.empty()) {
      return protection_by(description);
    }
    obstacles.push_back(
        fmt::format("{}: {}", description.id, replace_all(obstacle, "cannot start the job: ", "")));
  }
  if (obstacles.empty()) {
    throw Error(fmt::format("COMPILESCOPE_PROTECTION is \"{}\"", wanted),
                "Set it to overlay, redirect or none, or leave it unset.");
  }
  throw Error(
      fmt::format("your files cannot be protected from a trial here ({})", join(obstacles, "; ")),
      "Use Linux, with user namespaces or ptrace allowed. Or work in a copy of the job's files, "
      "and set COMPILESCOPE_PROTECTION=none to let every trial really write.");
}

}  // namespace

const Protection& protection_in_force() {
  static const Protection protection = choose();
  return protection;
}

std::string describe_refusals(const std::vector<std::string>& refused_writes) {
  return refused_writes.empty()
             ? ""
             : fmt::format("a change to {} was refused, as it could not be made harmless",
                           list_in_words(refused_writes));
}

}  // namespace compilescope
