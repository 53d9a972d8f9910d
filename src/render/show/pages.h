#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/report.h"
#include "read/artifacts/catalog.h"
#include "render/terminal.h"

namespace compilescope {

// What `show` calls the artifacts that belong to no compile, such as torch.export's.
inline constexpr std::string_view kOutsideCompiles = "outside";

// What `show` calls each of a process's compiles: its id, with "@2", "@3" and so on where the id
// comes again, or "#" and its position where it has none.
std::vector<std::string> compile_labels(const Process& process);

void print_compile_list(TerminalPage& page, const Report& report,
                        const std::vector<std::uint32_t>& processes);
void print_compile(TerminalPage& page, const Report& report, CompileRef ref);
void print_artifact_list(TerminalPage& page, const ArtifactCatalog& catalog,
                         const std::vector<Artifact>& artifacts);

}  // namespace compilescope
