// Every compile of a process, in the order that they began.

import { artifactsOf } from "#js/artifacts.js";
import { checkbox, fill, filterBox, h, table } from "#js/dom.js";
import { duration } from "#js/format.js";
import {
  card,
  compileChip,
  findingMark,
  heading,
  outcomeBadge,
  perProcess,
  placeLabel,
} from "#js/parts.js";
import { shared } from "#js/report.js";
import { artifactList } from "#js/views/artifact.js";

const HEADINGS = [
  "Id",
  "Function",
  "Outcome",
  "Findings",
  ">Breaks",
  ">Operators",
  ">Guards",
  ">Artifacts",
  ">Time",
];

function row(compile) {
  return [
    compileChip(compile),
    [
      compile.name,
      h(".faint", compile.is_resumed && "resumed at ", placeLabel(shared(compile.place))),
    ],
    [outcomeBadge(compile), compile.failure && h(".faint", compile.failure.type)],
    h("span.chips", compile.findings.map(findingMark)),
    shared(compile.breaks).length,
    compile.ops ?? "–",
    compile.guards ?? "–",
    artifactsOf(compile).length,
    duration(compile.seconds),
  ];
}

const hasTrouble = (compile) =>
  compile.failure ||
  shared(compile.breaks).length > 0 ||
  !["compiled", "empty", "unknown"].includes(compile.outcome);

function compileTable(process) {
  const body = h("div");
  const wanted = { words: "", onlyTrouble: false };
  const update = (change) => {
    Object.assign(wanted, change);
    const matches = (one) =>
      `${one.label} ${one.name} ${shared(one.place).short}`.toLowerCase().includes(wanted.words);
    const shown = process.compiles.filter(
      (one) => matches(one) && (!wanted.onlyTrouble || hasTrouble(one)),
    );
    fill(body, table(HEADINGS, shown, row));
  };
  update();
  const tools = h(
    ".tools",
    filterBox("Filter by id, function or file", "", (words) =>
      update({ words: words.toLowerCase() }),
    ),
    checkbox("Only failures and restarts", false, (onlyTrouble) => update({ onlyTrouble })),
  );
  return card(null, tools, body);
}

export function compilesView() {
  const content = (process) => [
    process.compiles.length > 0 && compileTable(process),
    artifactsOf(process.outside).length > 0 &&
      card(process.outside.name, artifactList(process.outside)),
  ];
  return [
    heading("Compiles", "Open one for its graphs, guards and generated code."),
    perProcess(content),
  ];
}
