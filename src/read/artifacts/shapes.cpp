#include "read/artifacts/shapes.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>

#include "base/json_cursor.h"
#include "base/json_value.h"
#include "base/strings.h"
#include "model/location.h"

namespace compilescope {
namespace {

constexpr std::size_t kDeepestExpression = 30;

// A record's fields. PyTorch's own stack is most of its bytes, and is parsed only where needed.
class Fields {
 public:
  explicit Fields(const ShapeRecord& record) : kind_(record.kind) {
    thread_local JsonParser parser;
    parser.parse(record.body, [&](JsonCursor root) {
      root.for_each_field([&](std::string_view key, JsonCursor value) {
        if (key == "stack") {
          whole_stack_ = value.raw();
        } else {
          values_.emplace(key, JsonValue(value));
        }
      });
    });
  }

  std::string_view kind() const { return kind_; }

  const JsonValue& operator[](const std::string& key) const {
    static const JsonValue kNothing;
    const auto found = values_.find(key);
    return found == values_.end() ? kNothing : found->second;
  }

  std::string text(const std::string& key) const { return (*this)[key].string_or_empty(); }

  // Innermost first.
  std::vector<std::string> user_lines(const FileTable& files) const {
    std::vector<std::string> lines = lines_of((*this)["user_stack"], files);
    return lines.empty() ? lines_of(JsonValue::parse(whole_stack_).value_or(JsonValue()), files)
                         : lines;
  }

 private:
  static std::vector<std::string> lines_of(const JsonValue& stack, const FileTable& files) {
    std::vector<std::string> lines;
    for (const JsonValue& frame : stack.items()) {
      const auto known = files.find(frame["filename"].small_integer().value_or(-1));
      const std::string file = known == files.end() ? "an unknown file" : known->second;
      const std::string code = frame["loc"].string_or_empty();
      if (!is_framework_file(file)) {
        lines.push_back(fmt::format("{}:{} in {}{}{}", file, frame["line"].integer().value_or(0),
                                    frame["name"].string_or_empty(), code.empty() ? "" : ": ",
                                    before(code, "\n")));
      }
    }
    std::ranges::reverse(lines);
    return lines;
  }

  std::string_view kind_;
  std::map<std::string, JsonValue> values_;
  std::string whole_stack_;
};

std::string sources_of(const Fields& record) {
  std::vector<std::string> sources;
  for (const JsonValue& source : record["sources"].items()) {
    sources.push_back(source.string_or_empty());
  }
  return sources.empty() ? record.text("source") : join(sources, ", ");
}

std::string shape_headline(const Fields& record) {
  if (record.kind() == "create_symbol") {
    return fmt::format("symbol {} = {}, in {}, for {}", record.text("symbol"), record.text("val"),
                       record.text("vr"), sources_of(record));
  }
  if (record.kind() == "create_unbacked_symbol") {
    return fmt::format("symbol {}, in {}, depends on data", record.text("symbol"),
                       record.text("vr"));
  }
  if (record.kind() == "symbolic_shape_specialization") {
    return fmt::format("fixed {} = {}, for {} ({})", record.text("symbol"), record.text("value"),
                       sources_of(record), record.text("reason"));
  }
  return fmt::format("guard {}", record.text("expr"));
}

std::string failure_headline(const Fields& record) {
  if (record.kind() == "missing_fake_kernel") {
    return fmt::format("Missing fake kernel: torch.ops.{} has none.", record.text("op"));
  }
  if (record.kind() == "mismatched_fake_kernel") {
    return fmt::format(
        "Mismatched fake kernel: that of torch.ops.{} disagrees with the real one: {}",
        record.text("op"), record.text("reason"));
  }
  if (record.kind() == "guard_added") {
    return fmt::format("Guard added: the exported program holds only where {}.",
                       record.text("expr"));
  }
  return fmt::format("Data-dependent expression: {} cannot be decided, and was taken to be {}.",
                     record.text("expr"), record.text("result"));
}

void add_place(std::string& out, const Fields& record, const FileTable& files) {
  std::string_view lead = "  at   ";
  for (const std::string& line : record.user_lines(files)) {
    out.append(lead).append(line).push_back('\n');
    lead = "  from ";
  }
}

void add_variables(std::string& out, const Fields& record) {
  for (const JsonValue* table :
       {&record["frame_locals"]["locals"], &record["frame_locals"]["symbols"],
        &record["symbol_to_sources"]}) {
    for (const JsonValue& variable : table->items()) {
      if (const auto value = variable.string()) {
        out += fmt::format("  where {} = {}\n", variable.key(), *value);
      }
    }
  }
}

// How an expression was built, from the records that made each of its parts.
struct Derivation {
  const std::map<std::int64_t, const Fields*>& parts;
  const FileTable& files;
  std::set<std::int64_t> seen;

  void add(std::string& out, const JsonValue& id, std::size_t depth) {
    const auto part = parts.find(id.integer().value_or(0));
    if (part == parts.end() || depth > kDeepestExpression || !seen.insert(part->first).second) {
      return;
    }
    const Fields& record = *part->second;
    const std::vector<std::string> lines = record.user_lines(files);
    out += fmt::format("{}{:{}}{}{}{}\n", depth == 0 ? "  built as\n" : "", "", 4 + 2 * depth,
                       record.text(record["result"].is_null() ? "symbol" : "result"),
                       lines.empty() ? "" : "  # ", lines.empty() ? "" : base_name_first(lines[0]));
    for (const JsonValue& argument : record["argument_ids"].items()) {
      add(out, argument, depth + 1);
    }
  }

  static std::string_view base_name_first(std::string_view line) {
    return line.substr(before(line, " in ").rfind('/') + 1);
  }
};

}  // namespace

bool is_shape_record(std::string_view kind) {
  return kind == "create_symbol" || kind == "create_unbacked_symbol" || kind == "guard_added" ||
         kind == "guard_added_fast" || kind == "symbolic_shape_specialization";
}

bool is_export_failure(std::string_view kind, std::string_view body) {
  // Only draft export logs "guard_added". Its other prefix, "runtime_assert", is no failure.
  return kind == "propagate_real_tensors_provenance" || kind.ends_with("_fake_kernel") ||
         (kind == "guard_added" && contains(body, R"("prefix": "eval")"));
}

bool is_export_record(std::string_view kind) {
  return kind == "expression_created" || kind == "create_unbacked_symbol" ||
         kind == "guard_added" || is_export_failure(kind, "");
}

std::string describe_shapes(const std::vector<ShapeRecord>& records, const FileTable& files) {
  std::string out;
  for (const ShapeRecord& record : records) {
    const Fields fields(record);
    out.append(out.empty() ? "" : "\n").append(shape_headline(fields)).push_back('\n');
    add_place(out, fields, files);
  }
  return out;
}

std::string describe_export_failures(const std::vector<ShapeRecord>& records,
                                     const FileTable& files) {
  const std::vector<Fields> all(records.begin(), records.end());
  std::map<std::int64_t, const Fields*> parts;
  std::string out;
  for (std::size_t index = 0; index < all.size(); ++index) {
    const Fields& fields = all[index];
    if (is_export_failure(fields.kind(), records[index].body)) {
      out.append(out.empty() ? "" : "\n").append(failure_headline(fields)).push_back('\n');
      add_place(out, fields, files);
      add_variables(out, fields);
      Derivation{parts, files}.add(out, fields["expr_node_id"], 0);
    } else if (const auto id =
                   fields[fields["node_id"].is_null() ? "result_id" : "node_id"].integer()) {
      parts[*id] = &fields;
    }
  }
  return out;
}

}  // namespace compilescope
