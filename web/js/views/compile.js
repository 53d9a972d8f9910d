// Everything about one compile.

import { artifactsOf, findArtifact, readJson } from "#js/artifacts.js";
import { snippet } from "#js/code.js";
import { changedWords } from "#js/diff.js";
import { fold, h, pagedList, table } from "#js/dom.js";
import { counted, duration } from "#js/format.js";
import { highlight } from "#js/highlight.js";
import { compareAddress, compileAddress, compileNamedBy } from "#js/links.js";
import {
  card,
  changeLines,
  compileChip,
  compileName,
  findingMark,
  legend,
  outcomeBadge,
  phaseParts,
  placeLabel,
  splitBar,
  stackLines,
} from "#js/parts.js";
import { shared, sharedList, versionsOf } from "#js/report.js";
import { artifactList } from "#js/views/artifact.js";
import { breakMessage } from "#js/views/breaks.js";
import { lookupLine } from "#js/views/cache.js";
import { hasProvenance } from "#js/views/provenance.js";
import { eventChart } from "#js/views/timeline.js";

const MOST_VERSIONS_LISTED = 24;
const WORTH_COMPARING = ["dynamo_output_graph", "dynamo_cpp_guards_str", "compilation_metrics"];

function head(compile) {
  const neighbour = (offset, text) => {
    const other = compile.process.compiles[compile.position + offset];
    return other && compileChip(other, text.replace("%", other.label));
  };
  const facts = [
    compile.seconds != null && duration(compile.seconds),
    compile.step != null && `step ${compile.step}`,
    compile.ops != null && counted(compile.ops, "operator"),
    compile.guards != null && counted(compile.guards, "guard"),
  ];
  return h(
    "header.view-head",
    h("h1", h("span.faint", compileName(compile)), ` ${compile.name}`),
    h(
      ".tools",
      outcomeBadge(compile),
      h("span", compile.is_resumed && "resumed at ", placeLabel(shared(compile.place))),
      h("span.faint", facts.filter(Boolean).join(" · ")),
      h("span.chips.push", neighbour(-1, "← %"), neighbour(1, "% →")),
    ),
  );
}

function reasons(compile) {
  const guards = sharedList(compile.failed_guards);
  const against = (entry) => (entry == null ? "" : compile.label.replace(/\d+(@\d+)?$/, entry));
  const row = ({ entry, text }) => [against(entry), h("code", highlight(text, "txt"))];
  return (
    guards.length > 0 &&
    card(
      "Why it was compiled again",
      changeLines(compile, 20),
      table(["Against", "The first guard that failed"], guards, row),
    )
  );
}

function inputs(compile, previous) {
  const before = new Map(
    previous && sharedList(previous.inputs).map((input) => [input.name, input.tensor]),
  );
  const hasChanged = ({ name, tensor }) => before.has(name) && before.get(name) !== tensor;
  const row = (input) => {
    const old = hasChanged(input) ? before.get(input.name) : "";
    const [oldMarks, marks] = old ? changedWords(old, input.tensor) : [];
    const tensor = [
      h("code", highlight(input.tensor, "txt", marks)),
      old && h(".faint", `in ${previous.label}: `, h("code", highlight(old, "txt", oldMarks))),
    ];
    return [h("code", input.name), tensor, h("code.faint", `[${input.stride.join(", ")}]`)];
  };
  const all = sharedList(compile.inputs).sort((a, b) => hasChanged(b) - hasChanged(a));
  const { plain = [], parameters = [] } = Object.groupBy(all, (input) =>
    input.is_parameter && !hasChanged(input) ? "parameters" : "plain",
  );
  const list = (items) => table(["Name", "Tensor (* is dynamic)", "Strides"], items, row);
  return (
    all.length > 0 &&
    card(
      "Inputs",
      plain.length > 0 && list(plain),
      parameters.length > 0 &&
        fold(counted(parameters.length, "parameter"), () => list(parameters)),
    )
  );
}

function artifacts(compile, other) {
  const differs = (artifact) =>
    artifact && artifact.text !== findArtifact(compile, artifact.name)?.text;
  const left =
    other &&
    (WORTH_COMPARING.map((name) => findArtifact(other, name)).find(differs) ??
      artifactsOf(other)[0]);
  const actions = [
    left &&
      h(
        "a.button",
        { href: compareAddress(left, { owner: compile, name: left.name }) },
        `Compare with ${other.label}`,
      ),
    hasProvenance(compile) &&
      h("a.button", { href: compileAddress(compile, "provenance") }, "From source to kernel"),
  ];
  return card("Artifacts", actions.some(Boolean) && h(".tools", actions), artifactList(compile));
}

function textsCard(title, list) {
  return shared(list).length > 0 && card(title, snippet(sharedList(list).join("\n"), "txt"));
}

function story(compile, versions, previous) {
  const { failure, findings } = compile;
  const phases = phaseParts(compile.phases);
  const from = Math.max(0, versions.indexOf(compile) - MOST_VERSIONS_LISTED / 2);
  const chips = versions
    .slice(from, from + MOST_VERSIONS_LISTED)
    .map((one) => (one === compile ? h("strong", one.label) : compileChip(one)));
  return [
    findings.length > 0 &&
      card(
        "Findings",
        findings.map((one) => h("p", findingMark(one), ` ${one.title}`)),
      ),
    failure &&
      card(failure.type || "Failure", snippet(failure.reason, "txt"), stackLines(failure.stack)),
    reasons(compile),
    shared(compile.breaks).length > 0 &&
      card("Graph breaks", pagedList(sharedList(compile.breaks), breakMessage, 3)),
    inputs(compile, previous),
    phases.length > 0 && card("Time", splitBar(phases), legend(phases)),
    shared(compile.cache).length > 0 && card("Cache", sharedList(compile.cache).map(lookupLine)),
    textsCard("Collectives, in order", compile.collectives),
    textsCard("Why CUDA graphs were skipped", compile.cudagraph_skips),
    versions.length > 1 && card("Versions of this frame", h(".chips", chips)),
    shared(compile.callers).length > 0 && card("Called from", stackLines(compile.callers)),
  ];
}

export async function compileView(parameters) {
  const compile = compileNamedBy(parameters);
  if (!compile) {
    return null;
  }
  const events = eventChart(await readJson(findArtifact(compile, "chromium_events")));
  const eventsCard = events && card("What PyTorch timed", events);
  if (compile === compile.process.outside) {
    return [h("header.view-head", h("h1", compile.name)), artifacts(compile), eventsCard];
  }
  const versions = versionsOf(compile);
  const previous = versions[versions.indexOf(compile) - 1];
  return [
    head(compile),
    h(
      ".columns",
      h("div", story(compile, versions, previous)),
      h("aside", artifacts(compile, previous ?? versions[1])),
    ),
    eventsCard,
  ];
}
