#include "model/compile.h"

#include <fmt/format.h>

#include "base/strings.h"

namespace compilescope {

std::string to_string(const CompileId& id) {
  std::string text = id.autograd ? fmt::format("!{}", *id.autograd) : "";
  if (id.frame && id.number) {
    text += fmt::format("{}{}/{}", text.empty() ? "" : "/", *id.frame, *id.number);
  }
  return text;
}

std::optional<CompileId> parse_compile_id(std::string_view text) {
  CompileId id;
  if (consume(text, "!")) {
    id.autograd = consume_int(text);
    if (id.autograd && text.empty()) {
      return id;
    }
    if (!id.autograd || !consume(text, "/")) {
      return std::nullopt;
    }
  }
  id.frame = consume_int(text);
  id.number = consume(text, "/") ? consume_int(text) : std::nullopt;
  const bool ends_well = text.empty() || (consume(text, "_") && parse_int(text));
  return id.frame && id.number && ends_well ? std::optional(id) : std::nullopt;
}

bool is_resume_name(std::string_view name) {
  return written_name(name).size() != name.size();
}

std::string_view written_name(std::string_view name) {
  // Torch 2.1 wrote "<resume in forward>", and 2.2 "resume_in_forward".
  if (consume(name, "<resume in ")) {
    consume_suffix(name, ">");
  }
  while (name.starts_with("torch_dynamo_resume_in_") || name.starts_with("resume_in_")) {
    const std::string_view line = after_last(name, "_at_");
    if (!parse_int(line)) {
      break;
    }
    name = after(name.substr(0, name.size() - line.size() - 4), "resume_in_");
  }
  return name;
}

Phases& Phases::operator+=(const Phases& other) {
  dynamo += other.dynamo;
  restarts += other.restarts;
  aot_autograd += other.aot_autograd;
  inductor += other.inductor;
  codegen += other.codegen;
  backward += other.backward;
  return *this;
}

}  // namespace compilescope
