// Small pieces that several views show alike.

import { leftOut } from "#js/artifacts.js";
import { fill, h, select } from "#js/dom.js";
import { bytes, counted, duration, sum } from "#js/format.js";
import { highlight } from "#js/highlight.js";
import { compileAddress, findingAddress } from "#js/links.js";
import { processes, report, sharedList } from "#js/report.js";

export const FINDING_COLOURS = 6;

const OUTCOMES = {
  compiled: ["compiled", "good"],
  empty: ["no graph", "plain"],
  eager: ["runs eagerly", "error"],
  limit_hit: ["limit hit", "error"],
  error: ["failed", "error"],
  unfinished: ["unfinished", "warning"],
};

export const findingColour = (number) =>
  number <= FINDING_COLOURS ? `var(--series-${number})` : "var(--series-other)";
export const phaseColour = (index) => `var(--phase-${index + 1})`;

export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, text);
export const note = (...content) => h("p.note", content);
export const card = (title, ...content) => h("section.card", title && h("h2", title), content);

export function heading(title, lead) {
  return h("header.view-head", h("h1", title), lead && h("p", lead));
}

export function outcomeBadge({ outcome }) {
  return badge(...(OUTCOMES[outcome.replace("-", "_")] ?? [outcome]));
}

export function compileName(compile) {
  return processes.length > 1 ? `${compile.label} · ${compile.process.name}` : compile.label;
}

export function compileChip(compile, text = compile.label) {
  return h("a.chip", { href: compileAddress(compile), title: compile.name }, text);
}

/** One chip for each id, however many ranks have it. */
export function compileChips(compiles, limit = 12) {
  const firsts = Array.from(Map.groupBy(compiles, (one) => one.label).values(), ([first]) => first);
  const rest = firsts.length > limit && h("span.faint", `and ${firsts.length - limit} more`);
  return h(
    "span.chips",
    firsts.slice(0, limit).map((one) => compileChip(one)),
    rest,
  );
}

export function findingMark(finding) {
  const attributes = {
    href: findingAddress(finding),
    style: `--colour: ${findingColour(finding.number)}`,
    title: finding.title,
    "aria-label": `Finding ${finding.number}`,
  };
  return h("a.finding-mark", attributes, finding.number);
}

export function placeLabel(place) {
  return h("span.place", { title: `${place.file}:${place.line}` }, place.short);
}

/** For a narrow column: the file's name alone. */
export function briefPlaceLabel(place) {
  return placeLabel({ ...place, short: place.short.split("/").at(-1) });
}

export function frameLine(place) {
  return h(
    `span.frame${place.is_framework ? ".faint" : ""}`,
    placeLabel(place),
    place.function && h("span", `in ${place.function}`),
    place.code && h("code", highlight(place.code, "py")),
  );
}

export const stackLines = (stack) => h(".stack", sharedList(stack).map(frameLine));

export function changeLines(compile, limit = Infinity) {
  const changes = sharedList(compile.changes);
  const line = ({ subject, kind, from, to }) =>
    h(
      ".change",
      subject && h("code", subject),
      h("span.faint", kind),
      (from || to) && h("span", h("del", from || "?"), " → ", h("ins", to || "?")),
    );
  const rest = changes.length > limit && h(".faint", `and ${changes.length - limit} more`);
  return [changes.slice(0, limit).map(line), rest];
}

/** `parts` are {label, value, colour}; `whole` is the value that fills the width. */
export function splitBar(parts, whole = sum(parts, (part) => part.value)) {
  const piece = ({ label, value, colour }) =>
    h("span", { title: label, style: `width: ${(100 * value) / whole}%; --colour: ${colour}` });
  return h(".split", parts.filter((part) => part.value > 0).map(piece));
}

export function legend(parts) {
  const entry = ({ label, colour, href }) =>
    h(
      "li",
      h("span.swatch", { style: `--colour: ${colour}` }),
      href ? h("a", { href }, label) : label,
    );
  return h("ul.legend", parts.map(entry));
}

export function phaseParts(phases) {
  const parts = report.phase_names.map(({ key, label }, index) => ({
    label: `${label} ${duration(phases?.[key])}`,
    value: phases?.[key] ?? 0,
    colour: phaseColour(index),
  }));
  return parts.filter((part) => part.value > 0);
}

export function phaseLegend() {
  const entries = report.phase_names.map((phase, index) => ({
    ...phase,
    colour: phaseColour(index),
  }));
  return legend(entries.filter(({ key }) => report.phases?.[key] > 0));
}

/** Shows `render(process)`, with a choice of process where there are several. */
export function perProcess(render, first = report.chart?.process ?? 0) {
  const body = h("div", processes.length > 0 && render(processes[first]));
  const names = processes.map((process) => process.name);
  const choice = select("Show", names, first, (index) => fill(body, render(processes[index])));
  return [processes.length > 1 && h(".tools", choice), body];
}

export function missingArtifactsNote() {
  if (report.is_redacted) {
    return note("This report is redacted, so it has no graphs, guards or generated code.");
  }
  if (leftOut.count === 0) {
    return note(
      "Graphs, guards and code come only from a TORCH_TRACE log, or from ",
      h("code", "compilescope run"),
      ".",
    );
  }
  return note(
    `${counted(leftOut.count, "artifact")} of the last compiles and ranks did not fit in ${bytes(leftOut.limit)}. Get them with `,
    h("code", "compilescope show PATH --extract DIR"),
    ", or raise ",
    h("code", "--artifact-limit"),
    ".",
  );
}
