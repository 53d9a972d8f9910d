#include "read/artifacts/catalog.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <utility>

#include "base/json_value.h"
#include "base/json_writer.h"
#include "base/strings.h"
#include "read/artifacts/shapes.h"
#include "read/trace/records.h"

namespace compilescope {
namespace {

using Form = Artifact::Form;

constexpr int kDeepestLayout = 4;

std::string_view stage_of(std::string_view name) {
  if ((name.ends_with("_metadata") && !name.ends_with("_fw_metadata")) ||
      name.starts_with("describe_")) {
    return "Records";
  }
  if (contains(name, "_cache_")) {
    return "Cache";
  }
  if (contains_any(name, {"metrics", "config", "chromium_events"})) {
    return "Metrics";
  }
  if (contains_any(name, {"dynamo_guards", "guards_str", "symbolic_shapes", "recompile_reasons"})) {
    return "Guards and shapes";
  }
  if (is_shape_record(name) || name == "expression_created" || name == "dynamo_start" ||
      name.starts_with("propagate_real")) {
    return "Records";
  }
  if (name.starts_with("export") || name.ends_with("_fake_kernel")) {
    return "Export";
  }
  if (contains_any(name, {"dynamo_", "_BYTECODE", "optimize_ddp", "compiled_autograd"})) {
    return "Dynamo";
  }
  if (contains_any(name, {"inductor", "_grad", "triton", "fx_graph", "joint_graph_pass"})) {
    return "Inductor";
  }
  return contains_any(name, {"aot_", "wrapper", "backward_", "compiled_f"}) ? "AOTAutograd"
                                                                            : "Other";
}

class Listing {
 public:
  // An artifact of its own.
  void add(const std::string& name, const ArtifactRef& record, Form form, Extent extent) {
    std::string unique = name;
    for (int& count = counts_[name]; count++ > 0;) {
      unique = fmt::format("{}.{}", name, count);
      if (counts_.try_emplace(unique, 1).second) {
        break;
      }
    }
    artifacts_.push_back({unique, stage_of(name), record.attempt, form, {{record.name, extent}}});
  }

  // A piece of the one artifact that all such records make together.
  void gather(const std::string& name, const ArtifactRef& record, Form form, Extent extent) {
    const auto [entry, is_new] = gathered_.try_emplace(name, artifacts_.size());
    if (is_new) {
      add(name, record, form, extent);
    } else if (form != Form::kSettings) {
      artifacts_[entry->second].pieces.push_back({record.name, extent});
    }
  }

  std::vector<Artifact> take() { return std::move(artifacts_); }

 private:
  std::vector<Artifact> artifacts_;
  std::map<std::string, int> counts_;
  std::map<std::string, std::size_t> gathered_;
};

std::string payload_name(const ArtifactStore& store, const ArtifactRef& record) {
  if (record.name != "dump_file" && record.name != "optimize_ddp_split_child") {
    return record.name.str();
  }
  const auto body = JsonValue::parse(store.read(store.record(record.handle).body));
  return fmt::format("{}_{}", record.name, body ? (*body)["name"].string_or_empty() : "");
}

bool has_export_failure(const ArtifactStore& store, const std::vector<ArtifactRef>& records) {
  return std::ranges::any_of(records, [&](const ArtifactRef& record) {
    return is_export_record(record.name) &&
           is_export_failure(record.name, store.read(store.record(record.handle).body));
  });
}

bool is_json(std::string_view text) {
  thread_local JsonParser parser;
  return (text.starts_with('{') || text.starts_with('[')) &&
         parser.parse(text, [](JsonCursor root) { root.raw(); });
}

ArtifactText payload_as_text(std::string_view name, std::string text) {
  if (is_json(text)) {
    std::string laid_out;
    lay_out_json(laid_out, text, kDeepestLayout);
    return {std::move(laid_out), "json"};
  }
  const std::string_view head = std::string_view(text).substr(0, 400);
  if (name.starts_with("inductor_aot_") ||
      (contains(head, "#include") && !contains(head, "import "))) {
    return {std::move(text), "cpp"};
  }
  const bool is_python = name == "inductor_output_code" || name == "fx_graph_runnable" ||
                         name == "exported_program" || trim_start(head).starts_with("class ") ||
                         trim_start(head).starts_with("def ");
  return {std::move(text), is_python ? "py" : "txt"};
}

// PyTorch logs each group of settings as a string that holds JSON.
std::string settings_as_json(std::string_view stored) {
  std::vector<std::string> groups;
  const JsonValue settings = JsonValue::parse(stored).value_or(JsonValue());
  for (const JsonValue& group : settings.items()) {
    JsonWriter member;
    member.key(group.key());
    const std::string text = group.string_or_empty();
    is_json(text) ? member.raw(text) : member.value(text);
    groups.push_back(member.take());
  }
  std::string out;
  lay_out_json(out, fmt::format("{{{}}}", join(groups, ",")), 2);
  return out;
}

std::string records_as_json(const ArtifactStore& store, const Artifact& artifact,
                            const FileTable& files) {
  const bool is_one = artifact.pieces.size() == 1 && artifact.form != Form::kEvents;
  std::string list = is_one ? "" : "[";
  for (const Artifact::Piece& piece : artifact.pieces) {
    list.append(list.size() > 1 ? "," : "").append(store.read(piece.extent));
  }
  list.append(is_one ? "" : "]");
  const bool has_short_records =
      artifact.form == Form::kEvents || artifact.name.starts_with("describe_");
  std::string out;
  out.reserve(list.size());
  lay_out_json(out, list, has_short_records ? 1 : 3 - static_cast<int>(is_one), files);
  return out;
}

ArtifactText compose(const ArtifactStore& store, const Artifact& artifact, const FileTable& files) {
  const Artifact::Piece& first = artifact.pieces.front();
  if (artifact.form == Form::kPayload) {
    return payload_as_text(first.kind, payload_text(store.read(first.extent)));
  }
  if (artifact.form == Form::kSettings) {
    return {settings_as_json(store.read(first.extent)), "json"};
  }
  if (artifact.form == Form::kRecords || artifact.form == Form::kEvents) {
    return {records_as_json(store, artifact, files), "json"};
  }
  std::vector<ShapeRecord> records;
  records.reserve(artifact.pieces.size());
  for (const Artifact::Piece& piece : artifact.pieces) {
    records.push_back({piece.kind, store.read(piece.extent)});
  }
  return {artifact.form == Form::kShapes ? describe_shapes(records, files)
                                         : describe_export_failures(records, files),
          "txt"};
}

}  // namespace

ArtifactCatalog::ArtifactCatalog(const ArtifactStore& store, const Process& process)
    : store_(store) {
  std::string table;
  for (const ArtifactRef& record : process.artifacts) {
    if (record.name != "str") {
      continue;
    }
    const std::string body = store.read(store.record(record.handle).body);
    if (const auto pair = JsonValue::parse(body); pair && pair->items().size() == 2) {
      files_[pair->items()[1].small_integer().value_or(-1)] = pair->items()[0].string_or_empty();
      table += body;
    }
  }
  file_table_hash_ = std::hash<std::string>()(table);
}

std::vector<Artifact> ArtifactCatalog::list(const std::vector<ArtifactRef>& records) const {
  const bool failed_export = has_export_failure(store_, records);
  Listing listing;
  for (const ArtifactRef& record : records) {
    const StoredRecord& stored = store_.record(record.handle);
    if (record.name == "chromium_event") {
      if (stored.payload.size > 0) {
        listing.gather("chromium_events", record, Form::kEvents, stored.payload);
      }
    } else if (stored.has_payload) {
      const std::string name = payload_name(store_, record);
      listing.add(name, record, Form::kPayload, stored.payload);
      if (stored.body.size > 0) {
        listing.gather(name + "_metadata", record, Form::kRecords, stored.body);
      }
    } else if (record.name != "str" && stored.body.size > 0) {
      if (failed_export && is_export_record(record.name)) {
        listing.gather("export_failures", record, Form::kExportFailures, stored.body);
      }
      if (is_shape_record(record.name)) {
        listing.gather("symbolic_shapes", record, Form::kShapes, stored.body);
      }
      listing.gather(record.name.str(), record, Form::kRecords, stored.body);
      if (stored.payload.size > 0) {
        listing.gather(record.name == "compilation_metrics" ? "compiler_config"
                                                            : record.name.str() + "_config",
                       record, Form::kSettings, stored.payload);
      }
    }
  }
  return listing.take();
}

ArtifactText ArtifactCatalog::text(const Artifact& artifact) const {
  ArtifactText result = compose(store_, artifact, files_);
  if (!result.text.empty() && !result.text.ends_with('\n')) {
    result.text.push_back('\n');
  }
  return result;
}

}  // namespace compilescope
