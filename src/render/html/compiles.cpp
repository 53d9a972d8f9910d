#include "render/html/compiles.h"

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "read/saved/fields.h"
#include "render/changes.h"
#include "render/json.h"
#include "render/show/pages.h"
#include "rules/naming.h"

namespace compilescope::html {
namespace {

class ProcessWriter {
 public:
  explicit ProcessWriter(const Report& report) : report_(report) {}

  void write(JsonWriter& json, std::uint32_t index) {
    const Process& process = report_.run.processes[index];
    const std::vector<std::string> labels = compile_labels(process);
    auto changes = changes_in_words(process);
    json.field("rank", process.rank);
    json.key("compiles").array([&] {
      for (std::uint32_t at = 0; at < labels.size(); ++at) {
        json.object([&] {
          json.field("label", labels[at]);
          json.field("name", report_.compile_names[index][at].view());
          write_facts(json, process.compiles[at]);
          write_reasons(json, process.compiles[at], changes[at]);
          write_effects(json, process.compiles[at]);
        });
      }
    });
  }

  std::string shared_json() const { return fmt::format("[{}]", shared_); }

 private:
  std::size_t share(FunctionRef<void(JsonWriter&)> write_value) {
    JsonWriter json;
    write_value(json);
    const auto [entry, is_new] = indices_.try_emplace(json.take(), indices_.size());
    if (is_new) {
      shared_.append(shared_.empty() ? "" : ",").append(entry->first);
    }
    return entry->second;
  }

  std::size_t share_object(FunctionRef<void(JsonWriter&)> write_fields) {
    return share([&](JsonWriter& json) { json.object([&] { write_fields(json); }); });
  }

  template <typename Item>
  std::size_t share_list(const std::vector<Item>& items) {
    std::vector<std::size_t> numbers;
    numbers.reserve(items.size());
    for (const Item& item : items) {
      numbers.push_back(number_of(item));
    }
    return share([&](JsonWriter& json) { json.value(numbers); });
  }

  std::size_t number_of(const Location& place) {
    const auto [entry, is_new] = places_.try_emplace({place, place.code});
    if (is_new) {
      entry->second = share_object([&](JsonWriter& json) {
        json.field("file", place.file.view());
        json.field("line", place.line);
        json.field("short", short_place(place));
        json.field("function", written_name(place.function));
        json.field("code", place.code.view());
        json.field("is_framework", is_framework_file(place.file));
      });
    }
    return entry->second;
  }

  std::size_t number_of(const TensorInput& input) {
    const auto [entry, is_new] =
        inputs_.try_emplace({input.source.view(), input.facts.get(), input.dynamic_dimensions});
    if (is_new) {
      entry->second = share_object([&](JsonWriter& json) {
        json.field("name", variable_name(input.source));
        json.field("tensor", tensor_in_words(input));
        json.field("stride", input.facts->stride);
        json.field("is_parameter", input.facts->is_parameter);
      });
    }
    return entry->second;
  }

  std::size_t number_of(const GraphBreak& message) {
    const Location* line = innermost_user_line(message.stack);
    return share_object([&](JsonWriter& json) {
      json.field("kind", to_string(message.kind));
      json.field("title", message.title.view());
      json.field("explanation", message.explanation.view());
      json.field("context", message.context.view());
      json.field("hints", share_list(message.hints));
      json.field("gb_id", message.gb_id.view());
      json.field("place", line == nullptr ? std::nullopt : std::optional(number_of(*line)));
      json.field("stack", share_list(message.stack));
    });
  }

  std::size_t number_of(const GuardFailure& failure) {
    return share_object([&](JsonWriter& json) {
      json.field("entry", failure.entry);
      json.field("text", failure.text.view());
    });
  }

  std::size_t number_of(const ChangeWords& change) {
    return share_object([&](JsonWriter& json) {
      json.field("subject", change.subject);
      json.field("kind", change.kind);
      json.field("from", change.from);
      json.field("to", change.to);
    });
  }

  std::size_t number_of(const CacheLookup& lookup) {
    return share_object([&](JsonWriter& json) {
      json.field("level", saved::name_of(lookup.level));
      json.field("result", saved::name_of(lookup.result));
      json.field("key", lookup.key.view());
      json.field("reason", lookup.reason.view());
    });
  }

  std::size_t number_of(const SharedText& text) {
    return share([&](JsonWriter& json) { json.value(text.view()); });
  }

  void write_facts(JsonWriter& json, const Compile& compile) {
    json.field("place", number_of(compile.function));
    json.field("is_resumed", is_resume_name(compile.function.function));
    json.field("callers", share_list(compile.callers));
    json.field("outcome", to_string(compile.outcome));
    json.seconds_field("start", compile.start);
    json.seconds_field("backward_start", compile.backward_start);
    json.seconds_field("seconds", compile.seconds());
    write_phases(json.key("phases"), compile.phases);
    json.field("step", compile.step);
    json.field("ops", compile.graph_ops);
    json.field("guards", compile.guard_count);
    json.field("inputs", share_list(compile.inputs));
  }

  void write_reasons(JsonWriter& json, const Compile& compile,
                     const std::vector<ChangeWords>& changes) {
    json.field("is_recompile", compile.is_recompile);
    json.field("changes", share_list(changes));
    json.field("failed_guards", share_list(compile.guard_failures));
  }

  void write_effects(JsonWriter& json, const Compile& compile) {
    json.field("breaks", share_list(compile.breaks));
    json.field("cache", share_list(compile.cache_lookups));
    json.field("collectives", share_list(compile.collectives));
    json.field("cudagraph_skips", share_list(compile.cudagraph_skips));
    if (const std::optional<CompileFailure>& failure = compile.failure) {
      json.key("failure").object([&] {
        json.field("type", failure->type.view());
        json.field("reason", failure->reason.view());
        json.field("stack", share_list(failure->stack));
      });
    }
  }

  const Report& report_;
  std::string shared_;
  std::unordered_map<std::string, std::size_t> indices_;
  // Short cuts for the two commonest kinds.
  std::map<std::pair<Location, SharedText>, std::size_t> places_;
  std::map<std::tuple<std::string_view, const TensorFacts*, std::uint32_t>, std::size_t> inputs_;
};

}  // namespace

void write_processes(JsonWriter& json, const Report& report) {
  ProcessWriter writer(report);
  json.key("processes").array([&] {
    for (std::uint32_t index = 0; index < report.run.processes.size(); ++index) {
      json.object([&] { writer.write(json, index); });
    }
  });
  json.key("shared").raw(writer.shared_json());
}

}  // namespace compilescope::html
