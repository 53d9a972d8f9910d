// One artifact, beside the list of its compile's others.

import { artifactsOf, findArtifact, readJson, readLines, readText } from "#js/artifacts.js";
import { codeBlock, numbered } from "#js/code.js";
import { checkbox, copyButton, fill, filterBox, h, saveButton } from "#js/dom.js";
import { bytes, counted } from "#js/format.js";
import { searchPattern } from "#js/highlight.js";
import { artifactAddress, compareAddress, compileAddress, compileNamedBy } from "#js/links.js";
import { card, compileName, missingArtifactsNote } from "#js/parts.js";
import { versionsOf } from "#js/report.js";

const STAGES = [
  "Export",
  "Dynamo",
  "Guards and shapes",
  "AOTAutograd",
  "Inductor",
  "Cache",
  "Metrics",
  "Other",
  "Records",
];

export function artifactList(owner, current) {
  const artifacts = artifactsOf(owner);
  const hasRestarted = artifacts.some((artifact) => artifact.attempt > 0);
  const item = (artifact) =>
    h(
      "a",
      {
        href: artifactAddress(artifact),
        "aria-current": artifact.name === current?.name && "page",
      },
      h("span", artifact.name),
      h(
        "span.faint",
        hasRestarted && artifact.attempt > 0 && `restart ${artifact.attempt} · `,
        artifact.text ? bytes(artifact.text.bytes) : "left out",
      ),
    );
  const stages = [...Map.groupBy(artifacts, (artifact) => artifact.stage)].sort(
    ([a], [b]) => STAGES.indexOf(a) - STAGES.indexOf(b),
  );
  return h(
    ".artifact-list",
    stages.map(([stage, members]) => [h("h3", stage), members.map(item)]),
    (artifacts.length === 0 || artifacts.some((artifact) => !artifact.text)) &&
      missingArtifactsNote(),
  );
}

/** The addresses that a log's "link" records hold. Only web addresses become links. */
async function externalLinks(artifact) {
  const records = artifact.name === "link" ? [await readJson(artifact)].flat() : [];
  return records
    .filter((record) => /^https?:\/\//.test(record?.url))
    .map(({ name, url }) =>
      h("a.button", { href: url, rel: "noreferrer", target: "_blank" }, `${name} ↗`),
    );
}

async function viewer(artifact, { line, find }) {
  const { language } = artifact.text;
  const lines = numbered(await readLines(artifact));
  const count = h("output.faint");
  const body = h(".artifact.unwrapped");
  const show = (query, isFilter) => {
    const pattern = searchPattern(query);
    const shown = isFilter ? lines.filter(({ text }) => text.search(pattern) >= 0) : lines;
    const addressOf = (number) => artifactAddress(artifact, { line: number, find: query });
    count.value = `${isFilter && query ? `${shown.length} of ` : ""}${counted(lines.length, "line")}`;
    fill(body, codeBlock(shown, language, { current: Number(line), query, addressOf }));
  };
  show(find ?? "", false);
  const versions = versionsOf(artifact.owner);
  const other = versions[versions.indexOf(artifact.owner) - 1] ?? versions[1] ?? artifact.owner;
  const text = await readText(artifact.text);
  const tools = h(
    ".tools",
    filterBox("Keep lines with…", "", (query) => show(query, true)),
    checkbox("Wrap", false, (wraps) => body.classList.toggle("unwrapped", !wraps)),
    count,
    h("span.push"),
    await externalLinks(artifact),
    h(
      "a.button",
      { href: compareAddress({ owner: other, name: artifact.name }, artifact) },
      "Compare",
    ),
    copyButton(text),
    saveButton("Save", `${artifact.name}.${language}`, () => text),
  );
  return [tools, body];
}

export function ownerHeading(owner, title) {
  return h(
    "header.view-head",
    h("a", { href: compileAddress(owner) }, `← ${compileName(owner)} ${owner.name}`),
    h("h1", title),
  );
}

export async function artifactView(parameters) {
  const artifact = findArtifact(compileNamedBy(parameters), parameters.name);
  if (!artifact) {
    return null;
  }
  const content = artifact.text ? await viewer(artifact, parameters) : missingArtifactsNote();
  return [
    ownerHeading(artifact.owner, artifact.name),
    h(
      ".columns.wide",
      card(null, content),
      h("aside", card(null, artifactList(artifact.owner, artifact))),
    ),
  ];
}
