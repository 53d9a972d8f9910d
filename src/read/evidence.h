#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/run.h"
#include "read/options.h"

namespace compilescope {

// Reads files, folders and archives of any supported kind as one run; "-" is standard input.
// Throws Error if they hold no evidence.
Run read_evidence(const std::vector<std::string>& paths, const ReadOptions& options = {});

struct NamedBytes {
  std::string name;
  std::string_view bytes;
};

// The same for files that are already in memory.
Run read_evidence_in_memory(const std::vector<NamedBytes>& files, const ReadOptions& options = {});

// One line: the file, the byte and the message.
std::string describe_warning(const Warning& warning);

}  // namespace compilescope
