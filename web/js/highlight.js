// Colours one line at a time, so that any part of a large artifact can be shown alone.

import { h } from "#js/dom.js";

const LONGEST_COLOURED_LINE = 20_000;

const STRING = /"[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'/;
const NUMBER = /\b(?:0x[\da-f]+|\d+(?:\.\d+)?(?:e[-+]?\d+)?L?)\b/;
const CALL = /\b[A-Za-z_]\w*(?=\()/;
const words = (list) => new RegExp(`\\b(?:${list.replaceAll(" ", "|")})\\b`);

const GRAMMARS = {
  py: {
    comment: /#(?!include|pragma).*|^\s*\/\/.*/,
    string: STRING,
    keyword: words(
      "and as assert break class continue def del elif else except finally for from if import in is lambda not " +
        "or pass raise return try while with yield None True False",
    ),
    number: NUMBER,
    call: CALL,
  },
  cpp: {
    comment: /\/\/.*/,
    string: STRING,
    keyword: words(
      "auto bool class const constexpr double else extern float for if inline int int64_t long " +
        "namespace nullptr return static struct template typename using void while",
    ),
    number: NUMBER,
    call: CALL,
  },
  json: {
    call: /"[^"\\]*"(?=:)/,
    string: /"[^"\\]*(?:\\.[^"\\]*)*"/,
    keyword: words("true false null"),
    number: NUMBER,
  },
  txt: {
    comment: /(?<=\s)# .*|^[| ]*\+- /,
    string: /(?<!\w)'[^']{0,200}'|"[^"]{0,200}"/,
    keyword: /\b[A-Z][A-Z_]{3,}\b|^(?:symbol|guard|fixed)\b/,
    number: NUMBER,
  },
};

const PATTERNS = new Map(
  Object.entries(GRAMMARS).map(([language, rules]) => {
    const groups = Object.entries(rules).map(([kind, rule]) => `(?<${kind}>${rule.source})`);
    return [language, new RegExp(groups.join("|"), "g")];
  }),
);

function tokensOf(line, language) {
  const matches = line.length > LONGEST_COLOURED_LINE ? [] : line.matchAll(PATTERNS.get(language));
  return Array.from(matches, (match) => ({
    start: match.index,
    end: match.index + match[0].length,
    kind: Object.keys(match.groups).find((kind) => match.groups[kind] !== undefined),
  }));
}

/** The line as nodes. `marks` are the [start, end) ranges to mark, in order. */
export function highlight(line, language, marks = []) {
  const tokens = tokensOf(line, language);
  const edges = [0, line.length, ...marks.flat(), ...tokens.flatMap((one) => [one.start, one.end])];
  const cuts = [...new Set(edges)].sort((a, b) => a - b);
  let token = 0;
  let mark = 0;
  return cuts.slice(1).map((end, index) => {
    const start = cuts[index];
    token += tokens[token]?.end <= start ? 1 : 0;
    mark += marks[mark]?.[1] <= start ? 1 : 0;
    const text = line.slice(start, end);
    const node = tokens[token]?.start <= start ? h(`span.is-${tokens[token].kind}`, text) : text;
    return marks[mark]?.[0] <= start ? h("mark", node) : node;
  });
}

/** Finds a text as it was typed, in upper or lower case. */
export function searchPattern(query) {
  return new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi");
}

export function matchesIn(line, query) {
  const matches = query ? line.matchAll(searchPattern(query)) : [];
  return Array.from(matches, (match) => [match.index, match.index + match[0].length]);
}
