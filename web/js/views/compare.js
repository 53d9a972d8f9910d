// Two artifacts side by side.

import { artifactsOf, findArtifact, readLines } from "#js/artifacts.js";
import { codeLine } from "#js/code.js";
import { align, changedWords } from "#js/diff.js";
import { addInPages, button, checkbox, fill, h, select } from "#js/dom.js";
import { counted } from "#js/format.js";
import { compareAddress, compileNamedBy, go } from "#js/links.js";
import { card, missingArtifactsNote, note } from "#js/parts.js";
import { findCompile, processes } from "#js/report.js";
import { ownerHeading } from "#js/views/artifact.js";

const CONTEXT_LINES = 3;
const ROWS_A_PAGE = 400;
// Addresses, object ids and hashes, which differ between any two compiles.
const NOISE =
  /0x[\da-f]{6,}|\b\d{10,}\b|\b[a-z2-7]{51,52}\b|[\da-f]{8}(?:_[\da-f]{4}){3}_[\da-f]{12}/g;

/** `choose` gets the new {owner, name}. */
function chooser({ owner, name }, choose) {
  const owners = [...owner.process.compiles, owner.process.outside];
  const names = [...new Set([...artifactsOf(owner).map((artifact) => artifact.name), name])];
  const inProcess = (index) =>
    findCompile(owner.label, index) ?? processes[index].compiles[0] ?? processes[index].outside;
  return h(
    ".tools",
    processes.length > 1 &&
      select(
        "Of",
        processes.map((one) => one.name),
        owner.process.index,
        (index) => choose({ owner: inProcess(index), name }),
      ),
    select(
      "Compile",
      owners.map((one) => `${one.label} ${one.name}`),
      owners.indexOf(owner),
      (index) => choose({ owner: owners[index], name }),
    ),
    select("Artifact", names, names.indexOf(name), (index) =>
      choose({ owner, name: names[index] }),
    ),
  );
}

/** Rows, with each stretch that lies far from any change gathered into an array. */
function folded(rows) {
  const items = [];
  rows.forEach((row, index) => {
    const near = rows.slice(Math.max(0, index - CONTEXT_LINES), index + CONTEXT_LINES + 1);
    if (!near.every((one) => one.isSame)) {
      items.push(row);
    } else if (Array.isArray(items.at(-1))) {
      items.at(-1).push(row);
    } else {
      items.push([row]);
    }
  });
  return items;
}

function diffTable(sides, ignoresNoise) {
  const keys = ({ lines }) => lines.map((line) => (ignoresNoise ? line.replace(NOISE, "") : line));
  const rows = align(keys(sides[0]), keys(sides[1]));
  const pair = ({ left, right, isSame }) => {
    const texts = [sides[0].lines[left], sides[1].lines[right]];
    const marks = isSame || left == null || right == null ? [] : changedWords(...texts);
    const cell = (at, side) =>
      at == null
        ? h(".line.absent")
        : codeLine({ number: at + 1, text: texts[side] }, sides[side].language, {
            marks: marks[side],
          });
    return h(`.pair${isSame ? "" : ".changed"}`, [left, right].map(cell));
  };
  const paged = (items) => {
    const list = h("div");
    return [
      list,
      addInPages(
        list,
        items,
        (item) => (Array.isArray(item) ? unfolder(item) : pair(item)),
        ROWS_A_PAGE,
      ),
    ];
  };
  const unfolder = (same) =>
    button(
      `Show ${counted(same.length, "equal line")}`,
      ({ target }) => target.replaceWith(...paged(same)),
      { class: "unfold" },
    );
  const changed = rows.filter((row) => !row.isSame).length;
  return [
    h(
      "p.faint",
      { role: "status" },
      changed === 0 ? "No line differs." : `${counted(changed, "line differs", "lines differ")}.`,
    ),
    h(".code.diff", paged(folded(rows))),
  ];
}

async function load({ owner, name }) {
  const artifact = findArtifact(owner, name);
  const absence = artifact ? missingArtifactsNote() : note(`${owner.label} has no ${name}.`);
  return {
    lines: await readLines(artifact),
    language: artifact?.text?.language,
    absence: !artifact?.text && absence,
  };
}

export async function compareView({ id, process, name, id2, process2, name2 }) {
  const left = { owner: compileNamedBy({ id, process }), name };
  const right = { owner: compileNamedBy({ id: id2, process: process2 }), name: name2 };
  if (!left.owner || !right.owner) {
    return null;
  }
  const sides = await Promise.all([left, right].map(load));
  const body = h("div", diffTable(sides, true));
  // Choosing on the left takes the right along, while they show the same kind of artifact.
  const chooseLeft = (side) =>
    go(compareAddress(side, name === name2 ? { ...right, name: side.name } : right));
  return [
    ownerHeading(right.owner, "Compare"),
    card(
      null,
      h(
        ".pair",
        h("div", chooser(left, chooseLeft), sides[0].absence),
        h(
          "div",
          chooser(right, (side) => go(compareAddress(left, side))),
          sides[1].absence,
        ),
      ),
      h(
        ".tools",
        checkbox("Ignore addresses, ids and hashes", true, (ignores) =>
          fill(body, diffTable(sides, ignores)),
        ),
      ),
      body,
    ),
  ];
}
