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
