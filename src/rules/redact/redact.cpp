#include "rules/redact/redact.h"

#include <fmt/format.h>

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/containers.h"
#include "base/strings.h"
#include "base/utf8.h"
#include "read/messages/frames.h"
#include "read/saved/recording_fields.h"
#include "rules/naming.h"
#include "rules/redact/pseudonyms.h"
#include "rules/redact/vocabulary.h"

namespace compilescope {
namespace {

using namespace std::string_view_literals;
using Settings = std::map<std::string, std::string>;

// How the texts under a key of read/saved/fields.h are made anew. Any other key's are opaque.
constexpr std::array kExpressionKeys = {"function"sv,   "subject"sv,     "source"sv,
                                        "owner_type"sv, "subclass"sv,    "qualified_name"sv,
                                        "module"sv,     "module_type"sv, "module_path"sv,
                                        "name"sv,       "collectives"sv};
constexpr std::array kValueKeys = {"expected"sv, "actual"sv, "value"sv, "device"sv};
constexpr std::array kProseKeys = {"title"sv, "reason"sv, "cudagraph_skips"sv,
                                   "uncaught_exception"sv, "gist"sv};
// Left out, or else made by `finish` from the other fields.
constexpr std::array kDroppedKeys = {"code"sv,          "text"sv,         "explanation"sv,
                                     "context"sv,       "message"sv,      "hints"sv,
                                     "directory"sv,     "outline"sv,      "graph_parts"sv,
                                     "setting_parts"sv, "failed_guard"sv, "cache_site"sv};

std::string_view leading(std::string_view text, std::string_view characters) {
  return text.substr(0, text.find_first_not_of(characters));
}

std::string_view warning_in_words(WarningKind kind) {
  switch (kind) {
    case WarningKind::kDamaged: return "part of the logs was lost, so totals may be too low";
    case WarningKind::kSkipped: return "a file or record was left out";
    case WarningKind::kMissing:
      return "The logs cannot tell everything; the report without --redact says what they lack.";
    case WarningKind::kNote: break;
  }
  return "a note was redacted";
}

// NOLINTBEGIN(misc-no-recursion): the model's types do not contain themselves.
class Redactor {
 public:
  template <typename Value>
  Value copy(const Value& value, std::string_view key) {
    if constexpr (std::is_arithmetic_v<Value> || std::is_enum_v<Value>) {
      return value;
    } else if constexpr (std::is_convertible_v<Value, std::string_view>) {
      return Value(text(value, key));
    } else {
      Value result;
      fields(saved::Of<Value>(), [&](std::string_view name, auto member) {
        if (!has(kDroppedKeys, name)) {
          result.*member = copy(value.*member, name);
        }
      });
      finish(value, result);
      return result;
    }
  }

  template <typename Value>
  std::optional<Value> copy(const std::optional<Value>& value, std::string_view key) {
    return value ? std::optional(copy(*value, key)) : std::nullopt;
  }

  template <typename Item>
  std::vector<Item> copy(const std::vector<Item>& items, std::string_view key) {
    std::vector<Item> result;
    result.reserve(items.size());
    for (const Item& item : items) {
      result.push_back(copy(item, key));
    }
    return result;
  }

  // What was shared stays shared: rules compare these pointers.
  template <typename Value>
  std::shared_ptr<const Value> copy(const std::shared_ptr<const Value>& pointer,
                                    std::string_view key) {
    if (!pointer) {
      return nullptr;
    }
    if (!copies_.contains(pointer.get())) {
      copies_.emplace(pointer.get(), std::make_shared<const Value>(copy(*pointer, key)));
    }
    return std::static_pointer_cast<const Value>(copies_.at(pointer.get()));
  }

  template <typename Value>
  std::map<std::string, Value> copy(const std::map<std::string, Value>& entries,
                                    std::string_view key) {
    std::map<std::string, Value> result;
    for (const auto& [name, value] : entries) {
      result.emplace(pseudonyms_.opaque(name), copy(value, key));
    }
    return result;
  }

  static Settings copy(const Settings& settings, std::string_view /*key*/) {
    Settings result;
    for (const auto& [name, value] : settings) {
      if (redact::is_public_setting(name) &&
          (value == "true" || value == "false" || parse_int64(value))) {
        result.emplace(name, value);
      }
    }
    return result;
  }

  const redact::Pseudonyms& pseudonyms() const { return pseudonyms_; }

 private:
  // Logs repeat a few texts a great many times.
  SharedText text(std::string_view original, std::string_view key) {
    const auto [entry, is_new] = texts_.try_emplace({key, original});
    if (is_new) {
      entry->second = make_text(original, key);
    }
    return entry->second;
  }

  std::string make_text(std::string_view original, std::string_view key) {
    if (key == "file" || key == "files") {
      return pseudonyms_.path(original);
    }
    if (key == "torch_version") {  // What follows the numbers may name a company's own build.
      return std::string(leading(original, "0123456789."));
    }
    if (key == "first_logged" || key == "last_logged") {
      return std::string(leading(original, "0123456789: "));
    }
    if (key == "gb_id") {
      return consume(original, "GB") ? fmt::format("GB{}", leading(original, "0123456789")) : "";
    }
    if (has(kExpressionKeys, key)) {
      return pseudonyms_.expression(original);
    }
    if (has(kValueKeys, key)) {
      return pseudonyms_.value(original);
    }
    return has(kProseKeys, key) ? pseudonyms_.prose(original) : pseudonyms_.opaque(original);
  }

  template <typename Value>
  static void finish(const Value& /*original*/, Value& /*result*/) {}

  // Hooks are recognised by the line of PyTorch's that calls them, and the breaks of a function are
  // told apart by the texts of their lines.
  static void finish(const Location& original, Location& result) {
    if (const auto hook = hook_called_at(original)) {
      result.code = bare_hook_call(*hook);
    } else if (original.line > 0) {
      result.code = fmt::format("<line {} is redacted>", original.line);
    }
  }

  static void finish(const GuardFailure& original, GuardFailure& result) {
    if (!original.text.empty()) {
      result.text = fmt::format("[redacted] {} guard{}{}{}{}", to_string(result.kind),
                                result.subject.empty() ? "" : " on ", variable_name(result.subject),
                                result.expected.empty() ? "" : ", expected ", result.expected);
    }
  }

  static void finish(const Warning& original, Warning& result) {
    result.message = warning_in_words(original.kind);
  }

  redact::Pseudonyms pseudonyms_;
  std::map<std::pair<std::string_view, std::string_view>, SharedText> texts_;
  std::map<const void*, std::shared_ptr<const void>> copies_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

RedactedRun redact_run(const Run& run) {
  Redactor redactor;
  RedactedRun result{.run = redactor.copy(run, "run")};
  for (const auto& [pseudonym, original] : redactor.pseudonyms().key()) {
    result.key += fmt::format("{}\t{}\n", pseudonym, printable(original));
  }
  return result;
}

}  // namespace compilescope
