#pragma once

// Each target feeds one parser and diagnoses what it read. Any input may be refused with an Error;
// anything else that is thrown, and whatever the sanitizers see, is a fault. The unit tests replay
// the inputs in fuzz/kept/<target>/ through these same functions.

#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/strings.h"
#include "compare/baseline.h"
#include "compare/policy_file.h"
#include "input/byte_stream.h"
#include "read/evidence.h"
#include "read/saved/reader.h"
#include "read/trace/reader.h"
#include "rules/diagnose.h"

namespace compilescope::fuzz {

// Small blocks put their ends inside the small inputs that a fuzzer makes.
inline const ReadOptions& small_blocks() {
  static const ReadOptions options{.threads = 1, .block_bytes = 700};
  return options;
}

inline void read_with(const std::unique_ptr<FormatReader>& reader, std::string_view bytes) {
  MemoryStream stream(bytes);
  Source source{.name = "input", .head = bytes, .stream = stream, .is_named = true};
  Run run;
  reader->add(source);
  reader->finish(run);
  diagnose(std::move(run));
}

// A form feed parts the input into files, which reaches the code that joins them.
inline void read_files(std::string_view bytes) {
  constexpr std::size_t kMostFiles = 4;
  std::vector<NamedBytes> files;
  for (const std::string_view file : split(bytes, "\f")) {
    if (files.size() < kMostFiles) {
      files.push_back({"part-0/file" + std::to_string(files.size()), file});
    }
  }
  diagnose(read_evidence_in_memory(files, small_blocks()));
}

// The files that `check` reads beside the evidence.
inline void read_settings(std::string_view bytes) {
  if (bytes.starts_with('{')) {
    baseline_text(parse_baseline(bytes, "input"));
  } else {
    parse_policy(bytes, bytes.starts_with("[tool") ? "pyproject.toml" : "compilescope.toml");
  }
}

struct Target {
  std::string_view name;
  void (*read)(std::string_view bytes);
};

inline constexpr std::array kTargets = {
    Target{"trace",
           [](std::string_view bytes) { read_with(make_trace_reader(small_blocks()), bytes); }},
    Target{"console", read_files},
    Target{"saved", [](std::string_view bytes) { read_with(make_saved_reader(), bytes); }},
    Target{"recording", read_files},
    Target{"profile", read_files},
    Target{"containers",
           [](std::string_view bytes) { diagnose(read_evidence_in_memory({{"input", bytes}})); }},
    Target{"settings", read_settings},
};

// False if the input was refused.
inline bool try_input(const Target& target, std::string_view bytes) {
  try {
    target.read(bytes);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace compilescope::fuzz
