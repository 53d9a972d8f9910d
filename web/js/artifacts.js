// The artifacts, as src/render/html/packs.cpp wrote them. Their index has:
//
//   kinds   [{name, stage, attempt}]
//   owners  for each process: what is outside its compiles, then each compile; all as
//           [kind, text, kind, text, …], where a text is a number that equal artifacts share
//   packs   for each pack in the file: [bytes, language, bytes, language, …] of its texts
//   texts   how many there are, those that went over `limit` and were left out included

import { unpack, unpackJson } from "#js/packed.js";

const PACKS_KEPT_OPEN = 8;

const index = (await unpackJson("artifacts")) ?? { kinds: [], owners: [], packs: [], texts: 0 };

export const texts = index.packs.flatMap((entries, pack) => {
  let offset = 0;
  return Array.from({ length: entries.length / 2 }, (_, at) => {
    const [bytes, language] = entries.slice(2 * at, 2 * at + 2);
    offset += bytes;
    return { pack, start: offset - bytes, bytes, language };
  });
});

export const leftOut = { count: index.texts - texts.length, limit: index.limit };

/** Each has a name, a stage, an attempt and its `owner`; and a `text`, unless it was left out. */
export function artifactsOf(owner) {
  const entries = index.owners[owner.process.index]?.[owner.position + 1] ?? [];
  return Array.from({ length: entries.length / 2 }, (_, at) => ({
    ...index.kinds[entries[2 * at]],
    owner,
    text: texts[entries[2 * at + 1]],
  }));
}

export function findArtifact(owner, name) {
  return owner && artifactsOf(owner).find((artifact) => artifact.name === name);
}

export const hasArtifactNamed = (name) => index.kinds.some((kind) => kind.name === name);

const openPacks = new Map();

export async function readText({ pack, start, bytes }) {
  if (!openPacks.has(pack)) {
    if (openPacks.size === PACKS_KEPT_OPEN) {
      openPacks.delete(openPacks.keys().next().value);
    }
    openPacks.set(pack, unpack(`pack-${pack}`));
  }
  return new TextDecoder().decode((await openPacks.get(pack)).subarray(start, start + bytes));
}

export async function readLines(artifact) {
  return artifact?.text ? (await readText(artifact.text)).replace(/\n$/, "").split("\n") : [];
}

/** Null if it is missing or no JSON. Python writes NaN and Infinity, which JSON does not have. */
export async function readJson(artifact) {
  if (artifact?.text?.language !== "json") {
    return null;
  }
  const text = (await readText(artifact.text)).replace(
    /"[^"\\]*(?:\\.[^"\\]*)*"|(NaN|-?Infinity)/g,
    (token, oddNumber) => (oddNumber ? "null" : token),
  );
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}
