#pragma once

// Each target feeds one parser and diagnoses what it read. Any input may be refused with an Error;
// anything else that is thrown, and whatever the sanitizers see, is a fault. The unit tests replay
// the inputs in fuzz/kept/<target>/ through these same functions.

#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/strings.h"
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

inline Run read_with(const std::unique_ptr<FormatReader>& reader, std::string_view bytes) {
  MemoryStream stream(bytes);
  Source source{.name = "input", .head = bytes, .stream = stream, .is_named = true};
  Run run;
  reader->add(source);
  reader->finish(run);
  return run;
}

// A form feed parts the input into files, which reaches the code that joins them.
inline Run read_files(std::string_view bytes) {
  constexpr std::size_t kMostFiles = 4;
  std::vector<NamedBytes> files;
  for (const std::string_view file : split(bytes, "\f")) {
    if (files.size() < kMostFiles) {
      files.push_back({"part-0/file" + std::to_string(files.size()), file});
    }
  }
  return read_evidence_in_memory(files, small_blocks());
}

struct Target {
  std::string_view name;
  Run (*read)(std::string_view bytes);
};

inline constexpr std::array kTargets = {
    Target{
        "trace",
        [](std::string_view bytes) { return read_with(make_trace_reader(small_blocks()), bytes); }},
    Target{"console", read_files},
    Target{"saved", [](std::string_view bytes) { return read_with(make_saved_reader(), bytes); }},
    Target{"recording", read_files},
    Target{"profile", read_files},
    Target{"containers",
           [](std::string_view bytes) { return read_evidence_in_memory({{"input", bytes}}); }},
};

// False if the input was refused.
inline bool try_input(const Target& target, std::string_view bytes) {
  try {
    diagnose(target.read(bytes));
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace compilescope::fuzz
