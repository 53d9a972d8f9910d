// The time of each step, or of each compile, stacked by the findings that it is charged to.

import { h } from "#js/dom.js";
import { duration, largest, sum, ticks } from "#js/format.js";
import { compileAddress, findingAddress } from "#js/links.js";
import { card, FINDING_COLOURS, findingColour, legend, note } from "#js/parts.js";
import { findings, processes } from "#js/report.js";

const MOST_LABELS = 9;

function findingSeries(finding) {
  const colour = findingColour(finding.number);
  if (finding.number > FINDING_COLOURS) {
    return { order: FINDING_COLOURS + 1, label: "other findings", colour };
  }
  const label = `${finding.number}. ${finding.label}`;
  return { order: finding.number, label, colour, href: findingAddress(finding) };
}

/** From the bottom up. */
function partsOf(bar) {
  const charged = bar.findings.map(({ finding, seconds }) => ({
    ...findingSeries(findings[finding]),
    seconds,
  }));
  const uncharged = bar.compile_seconds - sum(charged, (part) => part.seconds);
  const running = bar.seconds - bar.compile_seconds;
  return [
    { order: Infinity, label: "running", colour: "var(--series-running)", seconds: running },
    {
      order: findings.length + 2,
      label: "other compiling",
      colour: "var(--series-rest)",
      seconds: uncharged,
    },
    ...charged,
  ].filter((part) => part.seconds > 1e-5);
}

const heightOf = (bar) => Math.max(bar.seconds, bar.compile_seconds);

function column(bar, index, chart, top) {
  const isMany = bar.first !== bar.last;
  const name = isMany ? `${bar.first}–${bar.last}` : bar.first;
  const parts = partsOf(bar);
  const words = [
    `${chart.unit} ${name}: ${duration(bar.seconds)}${isMany && chart.unit === "step" ? " on average" : ""}`,
    ...parts.map((part) => `${part.label}: ${duration(part.seconds)}`),
  ].join("\n");
  const compile = processes[chart.process].compiles[bar.compile];
  const piece = ({ seconds, colour }) =>
    h("span", { style: `flex-grow: ${(1000 * seconds) / top}; --colour: ${colour}` });
  const hasLabel = index % Math.ceil(chart.bars.length / MOST_LABELS) === 0;
  return h(
    compile ? "a.column" : ".column",
    {
      href: compile && compileAddress(compile),
      title: words,
      "aria-label": words,
      role: compile ? null : "img",
    },
    chart.bars.length <= MOST_LABELS && h("span.column-value", duration(bar.seconds)),
    h(".column-bar", { style: `height: ${(100 * heightOf(bar)) / top}%` }, parts.map(piece)),
    hasLabel && h("span.column-label", chart.bars.length <= MOST_LABELS ? name : bar.first),
  );
}

export function timeChart(chart) {
  const top = 1.1 * largest(chart.bars, heightOf) || 1;
  const rule = ({ value, label }) =>
    h(".rule", { style: `bottom: ${(100 * value) / top}%` }, h("span", label));
  const series = new Map(chart.bars.flatMap(partsOf).map((part) => [part.label, part]));
  const where = processes.length > 1 ? ` on ${processes[chart.process].name}` : "";
  return card(
    `Time of each ${chart.unit}${where}, by cause`,
    h(
      ".chart",
      ticks(0, top, 5).map(rule),
      chart.bars.map((bar, index) => column(bar, index, chart, top)),
    ),
    legend([...series.values()].sort((a, b) => a.order - b.order)),
    chart.unit !== "step" &&
      note(h("code", "compilescope run"), " records the time of each step too."),
  );
}
