#include "read/evidence.h"

#include <algorithm>
#include <array>
#include <climits>
#include <filesystem>

#include "base/error.h"
#include "base/strings.h"
#include "input/file.h"
#include "read/recording/reader.h"
#include "read/trace/reader.h"

namespace compilescope {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> files_below(const std::vector<std::string>& paths) {
  std::vector<fs::path> files;
  for (const std::string& path : paths) {
    if (!fs::is_directory(path)) {
      files.emplace_back(path);
      continue;
    }
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
      if (entry.is_regular_file()) {
        files.push_back(entry.path());
      }
    }
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace

Run read_evidence(const std::vector<std::string>& paths, const ReadOptions& options) {
  const std::array readers = {make_trace_reader(options), make_recording_reader(options)};
  for (const fs::path& file : files_below(paths)) {
    std::array<char, 8192> head{};
    const std::size_t head_size = FileStream(file).read(head);
    FileStream stream(file);
    Source source{file.string(), {head.data(), head_size}, stream, file};
    for (const auto& reader : readers) {
      if (reader->recognises(source)) {
        reader->add(source);
        break;
      }
    }
  }
  Run run;
  for (const auto& reader : readers) {
    reader->finish(run);
  }
  if (run.processes.empty() && !run.job) {
    throw Error("no torch.compile log in " + join(paths, ", "),
                "Record one with: compilescope run -- python train.py");
  }
  std::ranges::stable_sort(run.processes, {},
                           [](const Process& process) { return process.rank.value_or(INT_MAX); });
  return run;
}

}  // namespace compilescope
