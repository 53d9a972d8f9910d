// A heat map of functions by ranks. Past a few ranks, those that compiled alike share a column, so
// that one rank in a thousand that differs is as easy to see as one in two.

import { artifactsOf, hasArtifactNamed, readJson } from "#js/artifacts.js";
import { addInPages, fill, h, select } from "#js/dom.js";
import { counted, duration, largest, ranges, sum } from "#js/format.js";
import { compileAddress } from "#js/links.js";
import { card, heading } from "#js/parts.js";
import { compiles, functions, processes, shared, sharedList } from "#js/report.js";

const MOST_COLUMNS = 16;
const LONGEST_RANGES = 18;
const ESTIMATES = "inductor_runtime_and_tensor_meta";

const MEASURES = [
  { label: "compiles", of: (own) => own.length, words: String },
  {
    label: "compile time",
    of: (own) => (own.some((one) => one.seconds != null) ? sum(own, (one) => one.seconds) : null),
    words: duration,
  },
  {
    label: "break messages",
    of: (own) => sum(own, (one) => shared(one.breaks).length),
    words: String,
  },
  {
    label: "cache misses",
    of: (own) =>
      sum(own, (one) => sharedList(one.cache).filter(({ result }) => result !== "hit").length),
    words: String,
  },
  {
    label: "collectives in graphs",
    of: (own) => sum(own, (one) => shared(one.collectives).length),
    words: String,
  },
  hasArtifactNamed(ESTIMATES) && {
    label: "Inductor's estimate of the run time",
    prepare: readEstimates,
    of: (own) => (own.some((one) => one.estimate) ? sum(own, (one) => one.estimate) : null),
    words: duration,
  },
].filter(Boolean);

async function readEstimates() {
  for (const compile of compiles) {
    const artifacts = artifactsOf(compile).filter(({ name }) => name.startsWith(ESTIMATES));
    const graphs = await Promise.all(artifacts.map(readJson));
    compile.estimate =
      sum(
        graphs.flatMap((graph) => graph?.ops ?? []),
        (op) => op.estimated_runtime_ns,
      ) / 1e9;
  }
}

/** Groups of processes, the largest first; the last takes in all that do not fit. */
function columnsOf(rows) {
  if (processes.length <= MOST_COLUMNS) {
    return processes.map((process) => [process]);
  }
  const pattern = (process) => rows.map(({ byProcess }) => byProcess.get(process)?.length).join();
  const groups = [...Map.groupBy(processes, pattern).values()].sort((a, b) => b.length - a.length);
  const rest = groups.splice(MOST_COLUMNS - 1).flat();
  return rest.length > 0 ? [...groups, rest.sort((a, b) => a.index - b.index)] : groups;
}

function columnHead(group) {
  if (group.length === 1) {
    return h("th", group[0].name);
  }
  const list = ranges(group.map((process) => process.rank ?? process.index));
  const brief = list.length > LONGEST_RANGES ? `${list.slice(0, LONGEST_RANGES)}…` : list;
  return h("th", { title: list }, counted(group.length, "rank"), h(".faint", brief));
}

function cellOf({ byProcess }, group, measure) {
  const values = group.map((process) => measure.of(byProcess.get(process) ?? []));
  const high = largest(values);
  const low = values.reduce((least, value) => Math.min(least, value ?? 0), high);
  const worst = byProcess.get(group[values.indexOf(high)]);
  const words = [...new Set([low, high].map(measure.words))].join(" to ");
  return { high, words: values.every((value) => value == null) ? "–" : words, compile: worst?.[0] };
}

function heatMap(rows, columns, measure) {
  const cells = rows.map((row) => columns.map((group) => cellOf(row, group, measure)));
  const hottest = largest(cells.flat(), (cell) => cell.high) || 1;
  const cell = ({ high, words, compile }) =>
    h(
      "td",
      { style: `--heat: ${Math.round((60 * high) / hottest)}%` },
      compile
        ? h("a", { href: compileAddress(compile), title: compile.process.name }, words)
        : words,
    );
  const line = ({ entry, isUneven }, index) =>
    h(
      "tr",
      h(
        "th",
        { scope: "row" },
        entry.name,
        isUneven && h("span.warning", " differs"),
        h(".place.faint", entry.place),
      ),
      cells[index].map(cell),
    );
  const body = h("tbody");
  const more = addInPages(body, rows, line);
  return h(
    ".table.heat",
    h("table", h("thead", h("tr", h("th", "Function"), columns.map(columnHead))), body),
    more,
  );
}

export function ranksView() {
  const rows = functions.map((entry) => {
    const byProcess = Map.groupBy(entry.compiles, (compile) => compile.process);
    const counts = new Set(processes.map((process) => byProcess.get(process)?.length));
    return { entry, byProcess, isUneven: counts.size > 1 };
  });
  rows.sort((a, b) => b.isUneven - a.isUneven);
  const columns = columnsOf(rows);
  const body = h("div", heatMap(rows, columns, MEASURES[0]));
  const show = async (index) => {
    await MEASURES[index].prepare?.();
    fill(body, heatMap(rows, columns, MEASURES[index]));
  };
  const lead =
    processes.length > MOST_COLUMNS
      ? "Ranks that compiled each function equally often share a column. "
      : "";
  return [
    heading("Ranks", `${lead}Functions that differ between ranks come first.`),
    card(
      null,
      h(
        ".tools",
        select(
          "Colour by",
          MEASURES.map((one) => one.label),
          0,
          show,
        ),
      ),
      body,
    ),
  ];
}
