// When each compile ran, by phase and rank; and PyTorch's own timed events within one.

import { findArtifact, hasArtifactNamed, readJson } from "#js/artifacts.js";
import { h, saveButton } from "#js/dom.js";
import { compileAddress } from "#js/links.js";
import {
  card,
  compileName,
  heading,
  note,
  perProcess,
  phaseColour,
  phaseLegend,
} from "#js/parts.js";
import { compiles, processes, report } from "#js/report.js";
import { spanChart } from "#js/spans.js";

const timed = compiles.filter((compile) => compile.start != null && compile.phases);
const origin = timed.reduce((first, compile) => Math.min(first, compile.start), Infinity);

function phaseSpans(compile) {
  let end = compile.start - origin;
  const spans = report.phase_names.map(({ key, label }, index) => {
    const start =
      key === "backward" && compile.backward_start ? compile.backward_start - origin : end;
    end = start + compile.phases[key];
    const detail = `${compileName(compile)} ${compile.name} · ${label}`;
    return {
      start,
      end,
      detail,
      label: `${compile.label} ${label}`,
      colour: phaseColour(index),
      href: compileAddress(compile),
    };
  });
  return spans.filter((span) => span.end > span.start);
}

function rowsBy(members, keyOf) {
  return Array.from(Map.groupBy(members, keyOf), ([key, own]) => ({
    label: key?.name,
    spans: own.flatMap(phaseSpans),
  }));
}

/** Null unless some of the Chrome trace events are spans. */
export function eventChart(events) {
  const rows = [];
  const open = [];
  let first;
  for (const event of Array.isArray(events) ? events : []) {
    if (event?.ph === "B" && Number.isFinite(event.ts)) {
      first ??= event.ts;
      open.push(event);
    } else if (
      event?.ph === "E" &&
      Number.isFinite(event.ts) &&
      open.some((one) => one.name === event.name)
    ) {
      const depth = open.findLastIndex((one) => one.name === event.name);
      const [start, end] = [open.splice(depth)[0].ts, event.ts].map((time) => (time - first) / 1e6);
      const label = String(event.name);
      rows[depth] ??= { spans: [] };
      rows[depth].spans.push({
        start,
        end,
        label,
        detail: label,
        colour: phaseColour([0, 2, 3][depth % 3]),
      });
    }
  }
  return rows.length > 0 ? spanChart(rows.filter(Boolean), "PyTorch's timed events") : null;
}

async function allEvents() {
  const events = [];
  for (const owner of processes.flatMap((process) => [process.outside, ...process.compiles])) {
    const own = (await readJson(findArtifact(owner, "chromium_events"))) ?? [];
    events.push(own.map((event) => ({ ...event, pid: owner.process.rank ?? owner.process.index })));
  }
  return JSON.stringify(events.flat());
}

export function timelineView() {
  const byFunction = (process) =>
    spanChart(
      rowsBy(
        timed.filter((one) => one.process === process),
        (one) => one.function,
      ),
      "Compiles by function",
    );
  return [
    heading(
      "Timeline",
      "Each compile begins when it did, with its phases laid end to end. Click one for the events within it.",
    ),
    phaseLegend(),
    timed.length === 0 && note("The log does not say when the compiles began."),
    timed.length > 0 &&
      processes.length > 1 &&
      card(
        "By rank",
        spanChart(
          rowsBy(timed, (one) => one.process),
          "Compiles by rank",
        ),
      ),
    timed.length > 0 && card("By function", perProcess(byFunction)),
    hasArtifactNamed("chromium_events") &&
      h(".tools", saveButton("Save all events for Perfetto", "chromium_events.json", allEvents)),
  ];
}
