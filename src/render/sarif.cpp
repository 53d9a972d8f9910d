#include "render/sarif.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/containers.h"
#include "base/json_writer.h"
#include "base/strings.h"
#include "base/version.h"
#include "read/evidence.h"
#include "render/diff_words.h"
#include "rules/rule.h"

namespace compilescope {
namespace {

std::string uri_of(std::string_view path) {
  std::string uri;
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_plain = byte < 0x80 && (is_name_char(c) || contains("/.-~", {&c, 1}));
    uri += is_plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

// In a result's text, SARIF reads "[text](target)" as a link.
std::string without_links(std::string_view text) {
  return replace_all(text, "](", "] (");
}

class SarifRun {
 public:
  SarifRun(JsonWriter& json, const Repository& repository, const Report& report,
           const RunVerdict* verdict)
      : json_(json), repository_(repository), report_(report), verdict_(verdict) {}

  void write() {
    json_.object([&] {
      json_.key("tool").object([&] { json_.key("driver").object([&] { write_driver(); }); });
      if (verdict_ != nullptr && !verdict_->run->label.empty()) {
        // Code scanning keeps runs apart by this.
        json_.key("automationDetails").object([&] {
          json_.field("id", fmt::format("compilescope/{}/", verdict_->run->label));
        });
      }
      json_.key("invocations").array([&] { json_.object([&] { write_invocation(); }); });
      json_.key("results").array([&] {
        for (const Finding& finding : report_.findings) {
          json_.object([&] { write_result(finding); });
        }
      });
    });
  }

 private:
  void write_text(std::string_view key, std::string_view text) {
    json_.key(key).object([&] { json_.field("text", text); });
  }

  void write_driver() {
    json_.field("name", "compilescope");
    json_.field("semanticVersion", program_version());
    json_.key("rules").array([&] {
      for (const Rule* rule : all_rules()) {
        json_.object([&] {
          json_.field("id", rule->id);
          write_text("shortDescription", rule->summary);
          write_text("fullDescription", fmt::format("{} {}", rule->meaning, rule->cost));
          write_text("help", rule->cure);
        });
      }
    });
  }

  void write_invocation() {
    json_.field("executionSuccessful", true);
    json_.key("toolExecutionNotifications").array([&] {
      for (const Warning& warning : report_.run.warnings) {
        json_.object([&] {
          json_.field("level", warning.kind == WarningKind::kDamaged ? "warning" : "note");
          write_text("message", without_links(describe_warning(warning)));
        });
      }
    });
  }

  void write_result(const Finding& finding) {
    json_.field("ruleId", finding.rule);
    json_.field("level", level_of(finding));
    write_text("message", without_links(finding_message(finding)));
    if (const Location* place = place_of(finding)) {
      json_.key("locations").array([&] { json_.object([&] { write_location(*place); }); });
    }
    json_.key("partialFingerprints").object([&] { json_.field("compilescopeId/v1", finding.id); });
    if (verdict_ != nullptr) {
      write_standing(finding);
    }
    json_.key("properties").object([&] {
      json_.field("count", finding.count);
      json_.seconds_field("seconds", finding.seconds);
      json_.field("ranks", finding.ranks);
    });
  }

  std::string_view level_of(const Finding& finding) const {
    if (verdict_ == nullptr) {
      return to_string(finding.severity);
    }
    if (has(verdict_->culprits, &finding)) {
      return "error";
    }
    return to_string(std::max(finding.severity, Severity::kWarning));
  }

  // Code scanning refuses a result without a place, so one of its functions stands in.
  const Location* place_of(const Finding& finding) const {
    if (finding.location && !finding.location->file.empty()) {
      return &*finding.location;
    }
    for (const Charge& charge : finding.charges) {
      if (const Location& function = compile_at(report_.run, charge.compile).function;
          !function.file.empty()) {
        return &function;
      }
    }
    return nullptr;
  }

  void write_location(const Location& location) {
    const std::optional<std::string> path = repository_.locate(location.file);
    json_.key("physicalLocation").object([&] {
      json_.key("artifactLocation").object([&] {
        json_.field("uri", uri_of(path ? *path : portable_path(location.file)));
        json_.field("uriBaseId", is_installed_file(location.file) ? "SITEPACKAGES" : "%SRCROOT%");
      });
      if (location.line > 0) {
        json_.key("region").object([&] { json_.field("startLine", location.line); });
      }
    });
    if (!location.function.empty()) {
      json_.key("logicalLocations").array([&] {
        json_.object([&] {
          json_.field("fullyQualifiedName", std::string_view(location.function));
          json_.field("kind", "function");
        });
      });
    }
  }

  void write_standing(const Finding& finding) {
    if (const auto& changes = verdict_->changes) {
      const auto change = std::ranges::find(changes->findings, &finding, &FindingChange::finding);
      const bool is_changed = change != changes->findings.end();
      const bool is_new = is_changed && change->trend == Trend::kNew;
      json_.field("baselineState", is_new ? "new" : (is_changed ? "updated" : "unchanged"));
    }
    const auto ignored = std::ranges::find(verdict_->ignored, &finding, &IgnoredFinding::finding);
    json_.key("suppressions").array([&] {
      if (ignored != verdict_->ignored.end()) {
        json_.object([&] {
          json_.field("kind", "external");
          json_.field("justification", ignored->reason);
        });
      }
    });
  }

  JsonWriter& json_;
  const Repository& repository_;
  const Report& report_;
  const RunVerdict* verdict_;
};

std::string sarif_log(FunctionRef<void(JsonWriter&)> write_runs) {
  JsonWriter json(5);
  json.object([&] {
    json.field("$schema", "https://json.schemastore.org/sarif-2.1.0.json");
    json.field("version", "2.1.0");
    json.key("runs").array([&] { write_runs(json); });
  });
  return json.take() + "\n";
}

}  // namespace

std::string sarif_report(const Report& report, const Repository& repository) {
  return sarif_log([&](JsonWriter& json) { SarifRun(json, repository, report, nullptr).write(); });
}

std::string sarif_verdict(const Verdict& verdict, const Repository& repository) {
  return sarif_log([&](JsonWriter& json) {
    for (const RunVerdict& run : verdict.runs) {
      SarifRun(json, repository, run.run->report, &run).write();
    }
  });
}

}  // namespace compilescope
