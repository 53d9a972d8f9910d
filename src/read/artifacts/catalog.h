#pragma once

// Turns the records that an ArtifactStore kept into what a person opens: one artifact for each
// payload, and one for all of a compile's small records of a kind.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/run.h"
#include "read/artifacts/json_layout.h"
#include "read/artifacts/store.h"

namespace compilescope {

struct Artifact {
  enum class Form : std::uint8_t {
    kPayload,
    kRecords,
    kEvents,
    kSettings,
    kShapes,
    kExportFailures,
  };
  struct Piece {
    SharedText kind;
    Extent extent;

    friend auto operator<=>(const Piece&, const Piece&) = default;
  };

  std::string name;  // Unique in its compile: a repeated name gets ".2", ".3" and so on.
  std::string_view stage;
  int attempt = 0;
  Form form = Form::kPayload;
  std::vector<Piece> pieces;
};

struct ArtifactText {
  std::string text;           // Ends with a line feed, unless it is empty.
  std::string_view language;  // As a file's extension: "py", "cpp", "json" or "txt".
};

// The artifacts of one process. Thread-safe.
class ArtifactCatalog {
 public:
  // The store must outlive this.
  ArtifactCatalog(const ArtifactStore& store, const Process& process);

  // In log order. `records` are a compile's `artifacts`, or the process's own.
  std::vector<Artifact> list(const std::vector<ArtifactRef>& records) const;
  ArtifactText text(const Artifact& artifact) const;
  // Artifacts with equal forms and pieces have equal texts wherever this is equal too.
  std::size_t file_table_hash() const { return file_table_hash_; }

 private:
  const ArtifactStore& store_;
  FileTable files_;
  std::size_t file_table_hash_ = 0;
};

}  // namespace compilescope
