// Each function's compiles in order, with what changed between them.

import { fold, h, pagedList, table } from "#js/dom.js";
import { counted, duration, largest, sum } from "#js/format.js";
import {
  badge,
  briefPlaceLabel,
  changeLines,
  compileChip,
  findingMark,
  heading,
  outcomeBadge,
  perProcess,
  phaseLegend,
  phaseParts,
  splitBar,
} from "#js/parts.js";
import { functions, shared, sharedList } from "#js/report.js";

const OPEN_AT_FIRST = 12;

function why(compile) {
  if (shared(compile.changes).length > 0) {
    return changeLines(compile, 4);
  }
  const first = compile.is_resumed
    ? `the rest, from line ${shared(compile.place).line}`
    : "first call";
  return h("span.faint", compile.is_recompile ? "the log does not say" : first);
}

function outcome(compile) {
  const place = shared(sharedList(compile.breaks).at(-1)?.place);
  return [outcomeBadge(compile), place && h(".faint", "breaks at ", briefPlaceLabel(place))];
}

export function versionTable(compiles) {
  const longest = largest(compiles, (compile) => compile.seconds);
  const hasSteps = compiles.some((compile) => compile.step != null);
  const row = (compile) => [
    [compileChip(compile), hasSteps && h("span.faint", ` step ${compile.step ?? "unknown"}`)],
    why(compile),
    outcome(compile),
    h("span.chips", compile.findings.map(findingMark)),
    duration(compile.seconds),
    splitBar(phaseParts(compile.phases), longest),
  ];
  return h(
    ".versions",
    table(["Compile", "What changed", "Outcome", "Findings", ">Time", ""], compiles, row),
  );
}

function functionCard({ entry, own }, index) {
  const seconds = entry.phases && duration(sum(own, (compile) => compile.seconds));
  const summary = [
    h("strong", entry.name),
    h("span.place.faint", entry.place),
    entry.runs_eagerly && badge("runs eagerly", "error"),
    h("span.faint.push", [counted(own.length, "compile"), seconds].filter(Boolean).join(" · ")),
  ];
  return h(
    "article.card.function",
    fold(summary, () => versionTable(own), index < OPEN_AT_FIRST),
  );
}

export function functionsView() {
  const list = (process) => {
    const entries = functions.map((entry) => ({
      entry,
      own: entry.compiles.filter((one) => one.process === process),
    }));
    return pagedList(
      entries.filter(({ own }) => own.length > 0),
      functionCard,
    );
  };
  return [
    heading("Functions", "Costliest first. A change is against the nearest earlier version."),
    phaseLegend(),
    perProcess(list),
  ];
}
