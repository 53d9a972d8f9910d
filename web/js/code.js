// Numbered, coloured lines. A long text is coloured in chunks, as they come into view.

import { fill, h } from "#js/dom.js";
import { highlight, matchesIn } from "#js/highlight.js";

const CHUNK_LINES = 200;
const CHUNKS_COLOURED_AT_ONCE = 3;

/** `lines` are {number, text}. `addressOf(number)` makes the numbers links. */
export function codeLine({ number, text }, language, { marks, isCurrent, addressOf } = {}) {
  const gutter = h(addressOf ? "a.gutter" : "span.gutter", {
    "data-number": number,
    "aria-label": addressOf && `Line ${number}`,
    href: addressOf?.(number),
    tabindex: addressOf && -1,
  });
  return h(
    `.line${isCurrent ? ".current" : ""}`,
    gutter,
    h("code", highlight(text, language, marks)),
  );
}

export const numbered = (texts) => texts.map((text, index) => ({ number: index + 1, text }));

export function codeBlock(lines, language, { current, query, addressOf } = {}) {
  const block = h(".code");
  const linesOfChunk = new Map();
  const colour = (chunk) => {
    observer.unobserve(chunk);
    chunk.className = "";
    const elements = linesOfChunk.get(chunk).map((line) => {
      const marks = matchesIn(line.text, query);
      return codeLine(line, language, { marks, isCurrent: line.number === current, addressOf });
    });
    fill(chunk, elements);
  };
  const observer = new IntersectionObserver((entries) => {
    for (const entry of entries.filter((one) => one.isIntersecting)) {
      colour(entry.target);
    }
  });
  for (let start = 0; start < lines.length; start += CHUNK_LINES) {
    const part = lines.slice(start, start + CHUNK_LINES);
    const chunk = block.appendChild(h(".uncoloured"));
    linesOfChunk.set(chunk, part);
    if (
      start < CHUNKS_COLOURED_AT_ONCE * CHUNK_LINES ||
      part.some((one) => one.number === current)
    ) {
      colour(chunk);
    } else {
      observer.observe(fill(chunk, part.map((line) => line.text).join("\n")));
    }
  }
  return block;
}

/** A few lines without numbers. */
export function snippet(text, language = "py") {
  return h(
    "pre.snippet",
    text.split("\n").map((line, index) => [index > 0 && "\n", highlight(line, language)]),
  );
}
