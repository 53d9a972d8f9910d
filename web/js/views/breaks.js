// Graph breaks by reason and by line.

import { snippet } from "#js/code.js";
import { fold, h, pagedList, table } from "#js/dom.js";
import { counted, largest } from "#js/format.js";
import {
  card,
  compileChips,
  findingMark,
  frameLine,
  heading,
  placeLabel,
  splitBar,
  stackLines,
} from "#js/parts.js";
import { compiles, findings, report, shared, sharedList } from "#js/report.js";

const lineKey = (place) => `${place?.file}:${place?.line}`;

/** PyTorch's message, with the stack that it came from. */
export function breakMessage(message) {
  return h(
    ".list",
    h("p", h("strong", message.title || message.kind), message.gb_id && ` (${message.gb_id})`),
    message.explanation && h("p", message.explanation),
    message.context && snippet(message.context, "txt"),
    h(
      "ul",
      sharedList(message.hints).map((hint) => h("li", hint)),
    ),
    stackLines(message.stack),
  );
}

function eventsByLine() {
  const events = compiles.flatMap((compile) =>
    sharedList(compile.breaks).map((message) => ({ compile, message })),
  );
  return Map.groupBy(events, ({ compile, message }) =>
    lineKey(shared(message.place ?? shared(message.stack).at(-1) ?? compile.place)),
  );
}

function siteCard({ site, reason, events }) {
  const own = findings.filter((one) => one.break_kind && lineKey(one.location) === lineKey(site));
  const messages = [...new Set(events.map((event) => event.message))];
  return h(
    "article.card",
    h(
      ".finding-head",
      own.map(findingMark),
      h("strong", reason),
      h("span.faint", counted(events.length, "message")),
    ),
    frameLine(site),
    h("p.faint", "Compiles ", compileChips(events.map((event) => event.compile))),
    messages.length > 0 && fold("PyTorch's own words", () => pagedList(messages, breakMessage, 3)),
  );
}

export function breaksView() {
  const reasons = report.break_reasons;
  const most = largest(reasons, (reason) => reason.events);
  const byLine = eventsByLine();
  const sites = reasons
    .flatMap(({ reason, sites }) =>
      sites.map((site) => ({ site, reason, events: byLine.get(lineKey(site)) ?? [] })),
    )
    .sort((a, b) => b.events.length - a.events.length);
  const row = ({ reason, sites, events }) => [
    [reason, h(".chips.faint", sites.slice(0, 4).map(placeLabel), sites.length > 4 && "…")],
    sites.length,
    events,
    splitBar([{ value: events, colour: "var(--series-1)" }], most),
  ];
  return [
    heading(
      "Graph breaks",
      "PyTorch logs one line's break again for each caller, restart and recompile.",
    ),
    card("By reason", table(["Reason", ">Lines", ">Messages", ""], reasons, row)),
    h("h2.section", "By line"),
    pagedList(sites, siteCard, 40),
  ];
}
