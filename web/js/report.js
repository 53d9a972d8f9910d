// The diagnosis, as src/render/html/data.cpp wrote it, with its references resolved.

import { unpackJson } from "#js/packed.js";

export const report = await unpackJson("report");

/** Places, stacks, inputs and messages are numbers that stand for entries of one shared table. */
export const shared = (number) => report.shared[number];
export const sharedList = (number) => shared(number).map(shared);

export const processes = report.processes;

const processesByRank = Map.groupBy(processes, (process) => process.rank);
processes.forEach((process, index) => {
  const isKnownByRank = process.rank != null && processesByRank.get(process.rank).length === 1;
  process.index = index;
  process.name = isKnownByRank ? `rank ${process.rank}` : `process ${index}`;
  // What lies outside every compile has artifacts too, so it passes for one.
  process.outside = { process, position: -1, label: "outside", name: "Outside any compile" };
  process.compiles.forEach((compile, position) => {
    Object.assign(compile, { process, position, findings: [] });
  });
});

export const compiles = processes.flatMap((process) => process.compiles);

function resolve(refs) {
  return Array.from({ length: refs.length / 2 }, (_, pair) => {
    return processes[refs[2 * pair]].compiles[refs[2 * pair + 1]];
  });
}

export const findings = report.findings.map(({ finding, refs, ...words }, index) => ({
  ...finding,
  ...words,
  number: index + 1,
  compiles: [...new Set(resolve(refs))],
}));
for (const finding of findings) {
  for (const compile of finding.compiles) {
    compile.findings.push(finding);
  }
}

export const functions = report.functions.map((entry) => ({
  ...entry,
  compiles: resolve(entry.refs),
}));
for (const entry of functions) {
  for (const compile of entry.compiles) {
    compile.function = entry;
  }
}

export function findCompile(label, processIndex) {
  const process = processes[processIndex ?? 0];
  return process && [process.outside, ...process.compiles].find((one) => one.label === label);
}

/** The compiles of the same frame in the same process, this one included. */
export function versionsOf(compile) {
  const frame = (one) => one.label.replace(/\/\d+(@\d+)?$/, "");
  const versions = compile.process.compiles.filter(
    (other) => other.place === compile.place && frame(other) === frame(compile),
  );
  return versions.length > 0 ? versions : [compile];
}
