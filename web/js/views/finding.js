// One finding: what is wrong, where, and what to try.

import { codeBlock, snippet } from "#js/code.js";
import { copyButton, fold, h } from "#js/dom.js";
import { counted } from "#js/format.js";
import { badge, compileChips, findingMark } from "#js/parts.js";
import { findings } from "#js/report.js";

function source({ location, place, excerpt }) {
  const filled = excerpt.filter(({ text }) => text.trim());
  const margin = Math.min(...filled.map(({ text }) => text.search(/\S/)));
  const lines = excerpt.map(({ line, text }) => ({ number: line, text: text.slice(margin) }));
  return h(
    "figure.source",
    h(
      "figcaption",
      h("span.place", { title: location.file }, place),
      location.function && ` in ${location.function}`,
    ),
    lines.length > 0 && codeBlock(lines, "py", { current: location.line }),
  );
}

function remedy({ summary, code, where, definitions }, index) {
  return h(
    ".remedy",
    h("p", h("strong", index === 0 ? "Try " : "Or "), summary, where && ` ${where}`),
    code && h(".copyable", snippet(code), copyButton(code)),
    definitions && h("p", "After the imports of that file:"),
    definitions && h(".copyable", snippet(definitions), copyButton(definitions)),
  );
}

export function findingCard(finding, isTarget) {
  const cause = findings.find((other) => other.id === finding.caused_by);
  const [first, ...others] = finding.remedies.map(remedy);
  const quotes = () => finding.evidence.map((words) => snippet(words, "txt"));
  return h(
    `article.card.finding${isTarget ? ".target" : ""}`,
    h(
      ".finding-head",
      findingMark(finding),
      badge(finding.label, finding.severity),
      h("span.faint", finding.facts.join(" · ")),
      cause && h("span.faint", "caused by ", findingMark(cause)),
    ),
    h("h2", finding.title),
    finding.location && source(finding),
    finding.detail?.split("\n").map((paragraph) => h("p", paragraph)),
    first,
    h(
      ".finding-foot",
      others.length > 0 && fold(counted(others.length, "more fix", "more fixes"), () => others),
      finding.evidence.length > 0 && fold("PyTorch's own words", quotes),
      finding.compiles.length > 0 && h("p.faint", "Compiles ", compileChips(finding.compiles)),
    ),
  );
}
