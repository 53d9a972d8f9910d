#include "read/recording/manifest.h"

#include <fmt/format.h>

#include <array>
#include <cstddef>

#include "base/error.h"
#include "base/json_value.h"
#include "base/json_writer.h"
#include "base/strings.h"
#include "base/version.h"
#include "input/file.h"

namespace compilescope {
namespace {

constexpr std::array<std::string_view, 3> kReachNames = {"nothing", "python", "torch"};

}  // namespace

bool is_manifest(std::string_view head) {
  return consume(head, "{") && trim_start(head).starts_with("\"compilescope_run\"");
}

std::string manifest_json(const Manifest& manifest) {
  JsonWriter json(1);
  json.object([&] {
    json.field("compilescope_run", kRunFormat);
    json.field("version", program_version());
    json.field("command", manifest.job.command);
    json.field("directory", manifest.job.directory);
    json.field("host", manifest.host);
    json.field("launcher_pid", manifest.launcher_pid);
    json.text_field("scheduler_job", manifest.scheduler_job);
    json.field("disk_was_full", manifest.has_filled_disk);
    json.field("step_limit", manifest.step_limit);
    json.text_field("role", manifest.role == Role::kEager ? "eager" : "");
    json.field("profile", manifest.wants_profile);
    json.field("exit_status", manifest.job.exit_status);
    json.field("stopped_at_step_limit", manifest.job.stopped_at_step_limit);
    json.field("interruption", manifest.job.interruption);
    json.text_field(
        "reach", manifest.reach ? kReachNames.at(static_cast<std::size_t>(*manifest.reach)) : "");
  });
  return json.take() + "\n";
}

std::optional<Manifest> parse_manifest(std::string_view text, std::string_view file) {
  const JsonValue root = JsonValue::parse(text).value_or(JsonValue());
  const std::optional<int> format = root["compilescope_run"].small_integer();
  if (!format) {
    return std::nullopt;
  }
  check_run_format(*format, file);
  Manifest manifest{
      .job = {.directory = root["directory"].string_or_empty(),
              .exit_status = root["exit_status"].small_integer(),
              .stopped_at_step_limit = root["stopped_at_step_limit"].boolean().value_or(false),
              .interruption = root["interruption"].small_integer()},
      .host = root["host"].string_or_empty(),
      .launcher_pid = root["launcher_pid"].integer().value_or(0),
      .scheduler_job = root["scheduler_job"].string_or_empty(),
      .step_limit = root["step_limit"].small_integer(),
      .role = root["role"].string() == "eager" ? Role::kEager : Role::kAsItIs,
      .wants_profile = root["profile"].boolean().value_or(false),
      .has_filled_disk = root["disk_was_full"].boolean().value_or(false)};
  for (const JsonValue& word : root["command"].items()) {
    manifest.job.command.push_back(word.string_or_empty());
  }
  for (std::size_t i = 0; i < kReachNames.size(); ++i) {
    if (root["reach"].string() == kReachNames.at(i)) {
      manifest.reach = static_cast<Reach>(i);
    }
  }
  return manifest;
}

std::optional<Manifest> manifest_in(const std::filesystem::path& part) {
  const std::filesystem::path file = part / kManifestName;
  std::error_code absent;
  return std::filesystem::exists(file, absent) ? parse_manifest(read_file(file), file.string())
                                               : std::nullopt;
}

void check_run_format(int format, std::string_view file) {
  if (format > kRunFormat) {
    throw Error(fmt::format("{} has run format {}, and compilescope {} reads formats up to {}",
                            file, format, program_version(), kRunFormat),
                "Upgrade compilescope.");
  }
}

}  // namespace compilescope
