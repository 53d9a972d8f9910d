// Looks for a text in the findings, the compiles' names and every artifact.

import { artifactsOf, leftOut, readText, texts } from "#js/artifacts.js";
import { codeBlock } from "#js/code.js";
import { button, h } from "#js/dom.js";
import { counted } from "#js/format.js";
import { searchPattern } from "#js/highlight.js";
import { artifactAddress } from "#js/links.js";
import {
  card,
  compileChips,
  compileName,
  findingMark,
  heading,
  missingArtifactsNote,
} from "#js/parts.js";
import { compiles, findings, processes, shared } from "#js/report.js";

const ARTIFACTS_A_PAGE = 50;
const LINES_SHOWN = 3;
const CONTEXT_CHARACTERS = 100;

function artifactsByText() {
  const owners = processes.flatMap((process) => [process.outside, ...process.compiles]);
  return Map.groupBy(owners.flatMap(artifactsOf), (artifact) => artifact.text);
}

function hit(artifacts, content, query) {
  const [first] = artifacts;
  const pattern = searchPattern(query);
  const lines = content.split("\n").flatMap((text, index) => {
    const at = text.search(pattern);
    const from = Math.max(0, at - CONTEXT_CHARACTERS);
    const brief = () => text.slice(from, at + query.length + CONTEXT_CHARACTERS).trim();
    return at < 0 ? [] : [{ number: index + 1, text: `${from > 0 ? "…" : ""}${brief()}` }];
  });
  const addressOf = (line) => artifactAddress(first, { line, find: query });
  const copies =
    artifacts.length > 1 ? ` · ${counted(artifacts.length - 1, "equal copy", "equal copies")}` : "";
  return h(
    "article.card.hit",
    h(
      ".tools",
      h("a", { href: addressOf(lines[0]?.number) }, h("strong", first.name)),
      h("span.faint", `${compileName(first.owner)} ${first.owner.name}${copies}`),
      h("span.faint.push", counted(lines.length, "line")),
    ),
    codeBlock(lines.slice(0, LINES_SHOWN), first.text.language, { query, addressOf }),
  );
}

/** Fills in as it goes, a page at a time, and stops once the reader has left. */
function artifactHits(query) {
  const list = h(".list");
  const status = h("p.faint", { role: "status" }, "Searching…");
  const more = button("Search on", searchOn, { class: "more", hidden: true });
  const asked = location.hash;
  const owners = artifactsByText();
  const pattern = searchPattern(query);
  let next = 0;
  async function searchOn() {
    more.hidden = true;
    const enough = list.childElementCount + ARTIFACTS_A_PAGE;
    while (next < texts.length && list.childElementCount < enough && location.hash === asked) {
      const text = texts[next++];
      const content = await readText(text);
      if (content.search(pattern) >= 0) {
        list.append(hit(owners.get(text), content, query));
      }
    }
    more.hidden = next === texts.length;
    const searched = more.hidden ? "" : "the first ";
    status.textContent = `Found in ${list.childElementCount} of ${searched}${counted(next, "artifact")}.`;
  }
  searchOn();
  return [status, list, more];
}

export function searchView({ for: query }) {
  if (!query) {
    return heading("Search", "Type into the box above, and press Enter.");
  }
  const matches = (...words) => words.join("\n").search(searchPattern(query)) >= 0;
  const named = compiles.filter((one) => matches(one.label, one.name, shared(one.place).short));
  const found = findings.filter((one) =>
    matches(one.title, one.detail, one.place, one.label, one.evidence),
  );
  return [
    heading(`Search for “${query}”`),
    found.length > 0 &&
      card(
        "Findings",
        found.map((one) => h("p", findingMark(one), ` ${one.title}`)),
      ),
    named.length > 0 && card("Compiles", compileChips(named, 60)),
    (texts.length === 0 || leftOut.count > 0) && missingArtifactsNote(),
    texts.length > 0 && artifactHits(query),
  ];
}
