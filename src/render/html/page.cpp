#include "render/html/page.h"

#include <fmt/format.h>

#include <span>
#include <string>

#include "base/embedded_file.h"
#include "base/json_writer.h"
#include "base/strings.h"
#include "render/html/data.h"
#include "render/html/encoding.h"
#include "render/html/packs.h"
#include "render/sentences.h"
#include "render/text.h"

namespace compilescope {

std::span<const EmbeddedFile> web_files();

namespace html {
namespace {

// The files of web/ whose names end so, in the order of their names.
std::string joined_files(std::string_view ending) {
  std::string text;
  for (const EmbeddedFile& file : web_files()) {
    text.append(file.path.ends_with(ending) ? file.bytes : "");
  }
  return text;
}

// Each script stays a module of its own, which the others import as "#js/name.js". So there is
// nothing to bundle.
std::string import_map() {
  JsonWriter json(2);
  json.object([&] {
    json.key("imports").object([&] {
      for (const EmbeddedFile& file : web_files()) {
        if (file.path.ends_with(".js")) {
          json.field(fmt::format("#{}", file.path),
                     "data:text/javascript;base64," +
                         base64(fmt::format("{}//# sourceURL={}\n", file.bytes, file.path)));
        }
      }
    });
  });
  return json.take();
}

// Text from logs enters the page only like this, where no character of it can end an element.
void write_data(Output& output, std::string_view id, std::string_view json) {
  constexpr int kLevel = 4;
  output.write(fmt::format("<script type=\"text/plain\" id=\"{}\">{}</script>\n", id,
                           base64(deflated(json, kLevel))));
}

void fill_slot(std::string_view slot, const Report& report, const RenderOptions& options,
               Output& output) {
  if (slot == "title") {
    const std::vector<std::string> facts = run_facts(report);
    output.write(fmt::format("<title>{}compilescope</title>",
                             facts.empty() ? "" : escaped(facts.front()) + " · "));
  } else if (slot == "styles") {
    output.write(fmt::format("<style>\n{}</style>", joined_files(".css")));
  } else if (slot == "modules") {
    output.write(fmt::format("<script type=\"importmap\">{}</script>", import_map()));
  } else if (slot == "text") {
    output.write(escaped(text_report(report, {}, false)));
  } else if (slot == "data") {
    write_data(output, "report", page_data(report, options.is_redacted));
    if (options.artifacts != nullptr) {
      write_data(output, "artifacts",
                 write_artifact_packs(report.run, *options.artifacts, options.artifact_limit_bytes,
                                      options.threads, output));
    }
  }
}

}  // namespace

void write_page(const Report& report, const RenderOptions& options, Output& output) {
  constexpr std::string_view kSlot = "<!-- slot: ";
  const std::string page = joined_files("page.html");
  for (std::string_view rest = page; !rest.empty(); rest = after(after(rest, kSlot), " -->")) {
    output.write(before(rest, kSlot));
    fill_slot(between(rest, kSlot, " -->"), report, options, output);
  }
}

}  // namespace html
}  // namespace compilescope
