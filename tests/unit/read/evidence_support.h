#pragma once

// What the tests of evidence share.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/strings.h"
#include "input/walk.h"
#include "read/evidence.h"

namespace compilescope::test {

inline std::string read_to_end(ByteStream& stream) {
  std::string text;
  std::string block(std::size_t{1} << 16U, '\0');
  while (const std::size_t size = stream.read(block)) {
    text.append(block, 0, size);
  }
  return text;
}

struct RecordedFiles {
  std::string console;
  std::map<std::string, std::string> traces;  // By file name.
};

// `name` is "2.13/moe_routing".
inline RecordedFiles recorded_files(std::string_view name) {
  RecordedFiles files;
  const auto keep = [&](Source& source) {
    if (source.name.ends_with("console.txt")) {
      files.console = read_to_end(source.stream);
    } else if (source.name.ends_with(".log")) {
      files.traces[std::string(base_name(source.name))] = read_to_end(source.stream);
    }
  };
  walk_paths({fmt::format("{}/fixtures/traces/{}.tar.zst", COMPILESCOPE_TESTS_DIR, name)},
             {keep, [](const InputProblem&) {}, [](std::string_view) { return false; }});
  return files;
}

inline Run read_text(std::string_view text, const ReadOptions& options = {}) {
  return read_evidence_in_memory({{"job.log", text}}, options);
}

inline std::ptrdiff_t count_warnings(const Run& run, WarningKind kind) {
  return std::ranges::count(run.warnings, kind, &Warning::kind);
}

// One line for each thing that PyTorch said, without the ids and dates that only prefixes carry.
inline std::vector<std::string> facts_of(const Process& process) {
  std::vector<std::string> facts;
  for (const Compile& compile : process.compiles) {
    if (compile.is_recompile) {
      facts.push_back(fmt::format("recompile {} {}:{}", compile.function.function,
                                  compile.function.file, compile.function.line));
    }
    for (const GuardFailure& guard : compile.guard_failures) {
      facts.push_back(fmt::format("guard {} {}", to_string(guard.kind), guard.text));
    }
    for (const GraphBreak& found : compile.breaks) {
      const Location* const line = innermost_user_line(found.stack);
      facts.push_back(fmt::format("break {} {} {}", to_string(found.kind),
                                  line != nullptr ? short_place(*line) : "nowhere", found.title));
    }
    if (compile.limit_hit) {
      facts.push_back(fmt::format("limit {} {}", compile.limit_hit->setting,
                                  compile.limit_hit->limit.value_or(-1)));
    }
    if (compile.failure) {
      facts.push_back(fmt::format("failure {}", compile.failure->type));
    }
  }
  return facts;
}

inline std::vector<std::string> facts_of(const Run& run) {
  std::vector<std::string> facts;
  for (const Process& process : run.processes) {
    for (const std::string& fact : facts_of(process)) {
      facts.push_back(process.rank ? fmt::format("rank {}: {}", *process.rank, fact) : fact);
    }
  }
  return facts;
}

}  // namespace compilescope::test
