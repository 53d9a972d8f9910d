// Hits and misses of PyTorch's compile caches.

import { h, table } from "#js/dom.js";
import { duration } from "#js/format.js";
import { badge, card, compileChip, heading, perProcess } from "#js/parts.js";
import { report, sharedList } from "#js/report.js";

const LEVELS = { aot_autograd: "AOTAutograd", fx_graph: "Inductor" };
const TONES = { hit: "good", miss: "warning", bypass: "error" };

export function lookupLine({ level, result, key, reason }) {
  return h(
    ".change",
    badge(result, TONES[result]),
    LEVELS[level],
    reason ? h("span.faint", reason) : h("code.faint", key),
  );
}

function cacheTable(compiles) {
  const lookups = compiles.flatMap((compile) =>
    sharedList(compile.cache).map((lookup) => ({ compile, ...lookup })),
  );
  const row = ({ compile, level, result, key, reason }) => [
    [compileChip(compile), ` ${compile.name}`],
    LEVELS[level],
    badge(result, TONES[result]),
    reason || h("code.faint", key),
    duration(compile.seconds),
  ];
  return table(
    ["Compile", "Cache", "Result", "Key, or why it was bypassed", ">Compile time"],
    lookups,
    row,
  );
}

export function cacheView() {
  return [
    heading("Cache", report.cache_lines.join(" ")),
    perProcess((process) => card(null, cacheTable(process.compiles))),
  ];
}
