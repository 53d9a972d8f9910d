#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/output.h"
#include "base/strings.h"
#include "base/wording.h"
#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/reporting.h"
#include "render/show/extract.h"
#include "render/show/pages.h"

namespace compilescope {
namespace {

constexpr std::size_t kNamesSuggested = 12;

// A compile, or without one the part of a process's log that lies outside every compile.
struct Subject {
  std::uint32_t process = 0;
  std::optional<std::uint32_t> compile;
};

// The artifact of that name, or else the only one whose name holds it.
const Artifact& find_artifact(const std::vector<Artifact>& artifacts, const std::string& name,
                              const std::string& owner) {
  std::vector<std::string> all;
  std::vector<std::string> near;
  for (const Artifact& artifact : artifacts) {
    if (artifact.name == name) {
      return artifact;
    }
    all.push_back(artifact.name);
    if (contains(artifact.name, name) && !artifact.name.ends_with("_metadata")) {
      near.push_back(artifact.name);
    }
  }
  if (near.size() == 1) {
    return *std::ranges::find(artifacts, near.front(), &Artifact::name);
  }
  throw Error(fmt::format("{} has {} '{}'", owner,
                          near.empty() ? "no artifact" : "several artifacts like", name),
              all.empty()
                  ? "Only a TORCH_TRACE log holds artifacts; `compilescope run` records one."
                  : fmt::format("Choose among {}.",
                                list_in_words(near.empty() ? all : near, kNamesSuggested)));
}

constexpr std::string_view kShowNotes = R"(
An id that comes again, as after torch._dynamo.reset(), is 3/1@2. --extract writes
DIR/[rank_0/]3_1/NAME.py and so on. Artifacts keep PyTorch's names and text, with these additions:
  NAME.2, NAME.3       Later ones of that name: usually the backward graph's, or a restart's
  NAME_metadata        What PyTorch logged beside NAME
  symbolic_shapes      Each symbol, guard and specialisation, with the line where it arose
  compiler_config      The settings, set apart from compilation_metrics
  chromium_events      The compile's timed events, which Perfetto opens
  export_failures      What torch.export could not decide, and where
)";

class ShowCommand final : public Command {
 public:
  CommandSpec spec() override {
    CommandSpec spec{
        .name = "show",
        .summary = "List compiles; print a graph, guards or generated code",
        .options = {{.names = "PATH",
                     .help = "A log, folder or archive; - reads standard input",
                     .target = &path_,
                     .is_required = true},
                    {"COMPILE", "", "A compile's id, such as 3/1, or 'outside' for what is in none",
                     &compile_},
                    {"ARTIFACT", "", "An artifact's name, or a part that only one has", &artifact_},
                    {"--extract", "DIR", "Write the artifacts to a new folder, one file each",
                     &folder_},
                    {.names = "--rank",
                     .value_name = "N",
                     .help = "Only this rank (default: all, or the first that has COMPILE)",
                     .target = &rank_,
                     .minimum = 0},
                    {.names = "--process",
                     .value_name = "N",
                     .help = "Only this process of the list, where ranks are missing or repeat",
                     .target = &process_,
                     .minimum = 0}},
        .examples = {"compilescope show logs", "compilescope show logs 3/1",
                     "compilescope show logs 3/1 output_code | less",
                     "compilescope show logs --extract artifacts && grep -r nonzero artifacts"},
        .notes = kShowNotes};
    add_evidence_options(spec, evidence_);
    return spec;
  }

  int run() override {
    std::optional<ArtifactFolder> folder;
    if (folder_) {
      folder.emplace(*folder_);
    }
    report_ = report_on({path_}, evidence_, compile_ || folder_ ? &store_ : nullptr);
    if (folder) {
      extract(*folder);
      return kExitDone;
    }
    Output output;
    TerminalPage page(detect_terminal_style(output.is_terminal()));
    if (!compile_) {
      print_compile_list(page, report_, chosen_processes());
      page.blank_line();
      page.paragraph(fmt::format("Add an id for its details and artifacts, or '{}' for those of no "
                                 "compile.",
                                 kOutsideCompiles),
                     0, Tone::kFaint);
    } else if (artifact_) {
      output.write(artifact_text(chosen_subject(), output.is_terminal()));
    } else {
      print_subject(page, chosen_subject());
    }
    output.write_text(page.text());
    output.commit();
    return kExitDone;
  }

 private:
  std::vector<std::uint32_t> chosen_processes() const {
    std::vector<std::uint32_t> chosen;
    for (std::uint32_t index = 0; index < report_.run.processes.size(); ++index) {
      if ((!rank_ || report_.run.processes[index].rank == rank_) &&
          (!process_ || static_cast<int>(index) == *process_)) {
        chosen.push_back(index);
      }
    }
    if (chosen.empty() && (rank_ || process_)) {
      throw Error(fmt::format("{} has no such {}", path_, process_ ? "process" : "rank"),
                  fmt::format("`compilescope show {}` lists those that it has.", path_));
    }
    return chosen;
  }

  Subject chosen_subject() const {
    const std::string given = compile_.value_or("");
    const std::optional<CompileId> id =
        contains(given, "@") ? std::nullopt : parse_compile_id(given);
    const std::string wanted = id ? to_string(*id) : given;
    for (const std::uint32_t process : chosen_processes()) {
      if (wanted == kOutsideCompiles) {
        return {process, std::nullopt};
      }
      const std::vector<std::string> labels = compile_labels(report_.run.processes[process]);
      if (const auto found = std::ranges::find(labels, wanted); found != labels.end()) {
        return {process, static_cast<std::uint32_t>(found - labels.begin())};
      }
    }
    throw Error(fmt::format("{} has no compile '{}'{}", path_, given,
                            rank_ ? fmt::format(" on rank {}", *rank_) : ""),
                fmt::format("`compilescope show {}` lists the ids.", path_));
  }

  std::vector<Artifact> artifacts_of(const ArtifactCatalog& catalog, Subject subject) const {
    const Process& process = report_.run.processes[subject.process];
    std::vector<Artifact> artifacts = catalog.list(
        subject.compile ? process.compiles[*subject.compile].artifacts : process.artifacts);
    if (artifact_) {
      return {find_artifact(artifacts, *artifact_, compile_.value_or(""))};
    }
    return artifacts;
  }

  // A pipe gets the bytes that PyTorch wrote; a terminal must not obey them.
  std::string artifact_text(Subject subject, bool is_terminal) const {
    const ArtifactCatalog catalog(store_, report_.run.processes[subject.process]);
    std::string text = catalog.text(artifacts_of(catalog, subject).front()).text;
    if (!is_terminal) {
      return text;
    }
    TerminalPage page({});
    for (std::string_view rest = text; !rest.empty();) {
      page.line({{replace_all(consume_line(rest), "\t", "    ")}});
    }
    return page.text();
  }

  void print_subject(TerminalPage& page, Subject subject) const {
    if (subject.compile) {
      print_compile(page, report_, {subject.process, *subject.compile});
    }
    const ArtifactCatalog catalog(store_, report_.run.processes[subject.process]);
    print_artifact_list(page, catalog, artifacts_of(catalog, subject));
  }

  std::string process_folder(std::uint32_t index) const {
    const std::vector<Process>& all = report_.run.processes;
    const std::optional<int> rank = all[index].rank;
    if (rank && std::ranges::count(all, rank, &Process::rank) == 1) {
      return fmt::format("rank_{}", *rank);
    }
    return fmt::format("process_{}", index);
  }

  void extract(ArtifactFolder& folder) const {
    const std::optional<Subject> only = compile_ ? std::optional(chosen_subject()) : std::nullopt;
    for (const std::uint32_t index : only ? std::vector{only->process} : chosen_processes()) {
      const Process& process = report_.run.processes[index];
      const ArtifactCatalog catalog(store_, process);
      const std::vector<std::string> labels = compile_labels(process);
      const auto write = [&](std::optional<std::uint32_t> compile) {
        std::vector<std::string> folders = {compile ? labels[*compile]
                                                    : std::string(kOutsideCompiles)};
        if (report_.run.processes.size() > 1) {
          folders.insert(folders.begin(), process_folder(index));
        }
        if (!only || only->compile == compile) {
          folder.write(folders, catalog, artifacts_of(catalog, {index, compile}));
        }
      };
      write(std::nullopt);
      for (std::uint32_t compile = 0; compile < labels.size(); ++compile) {
        write(compile);
      }
    }
    if (folder.files_written() == 0) {
      throw Error(fmt::format("{} holds no artifacts", path_),
                  "Only a TORCH_TRACE log does; `compilescope run` records one.");
    }
    say(fmt::format("wrote {} to {}", counted(folder.files_written(), "artifact"),
                    folder_.value_or("")));
  }

  std::string path_;
  std::optional<std::string> compile_;
  std::optional<std::string> artifact_;
  std::optional<std::string> folder_;
  std::optional<int> rank_;
  std::optional<int> process_;
  EvidenceOptions evidence_;
  ArtifactStore store_;
  Report report_;
};

}  // namespace

std::unique_ptr<Command> make_show_command() {
  return std::make_unique<ShowCommand>();
}

}  // namespace compilescope
