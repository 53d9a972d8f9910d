// The first screen: the verdict, the findings, and where the time went.

import { findArtifact, hasArtifactNamed, leftOut, readText } from "#js/artifacts.js";
import { snippet } from "#js/code.js";
import { h, pagedList } from "#js/dom.js";
import { duration } from "#js/format.js";
import { address, artifactAddress } from "#js/links.js";
import {
  badge,
  card,
  legend,
  missingArtifactsNote,
  note,
  phaseParts,
  splitBar,
} from "#js/parts.js";
import { compiles, findings, processes, report } from "#js/report.js";
import { timeChart } from "#js/views/chart.js";
import { findingCard } from "#js/views/finding.js";

const FINDINGS_AT_FIRST = 25;

function tiles() {
  const { totals } = report;
  const tile = (label, value, view, tone = "") =>
    h(
      value && view ? "a.tile" : ".tile",
      { href: value && view ? address(view) : null },
      h(
        `strong.${value == null ? "unknown" : value ? tone : ""}`,
        value?.toLocaleString("en") ?? "unknown",
      ),
      h("span", label),
    );
  const seconds = totals.compile_seconds == null ? null : duration(totals.compile_seconds);
  return h(
    ".tiles",
    tile("compile time", seconds, report.phases && "timeline"),
    tile("compiles", totals.compiles, "compiles"),
    tile("recompiles", totals.recompiles, "functions", "warning"),
    tile("lines that break", totals.break_sites, "breaks", "warning"),
    tile("run eagerly", totals.eager_frames, "functions", "error"),
    tile("limit hits", totals.limit_hits, "functions", "error"),
  );
}

async function exportFailures() {
  const owners = hasArtifactNamed("export_failures")
    ? [...processes.map((one) => one.outside), ...compiles]
    : [];
  const artifact = owners
    .map((owner) => findArtifact(owner, "export_failures"))
    .find((one) => one?.text);
  if (!artifact) {
    return null;
  }
  const failure = (text) => {
    const [title, ...lines] = text.trim().split("\n");
    return h(".list", h("h3", title), lines.length > 0 && snippet(lines.join("\n"), "txt"));
  };
  const program = findArtifact(artifact.owner, "exported_program");
  return card(
    "What torch.export could not trace as given",
    pagedList((await readText(artifact.text)).split("\n\n"), failure, FINDINGS_AT_FIRST),
    program && h("p", h("a", { href: artifactAddress(program) }, "Open the exported program")),
  );
}

function evidenceNotes() {
  const line = ({ kind, text }) =>
    h("p", badge(kind, kind === "damaged" ? "error" : "plain"), " ", text);
  const damageFirst = report.warnings.toSorted(
    (a, b) => (b.kind === "damaged") - (a.kind === "damaged"),
  );
  const lacksArtifacts = leftOut.count > 0 || report.is_redacted;
  return (
    (damageFirst.length > 0 || lacksArtifacts) &&
    card(
      "About the logs",
      lacksArtifacts && missingArtifactsNote(),
      pagedList(damageFirst, line, 5),
    )
  );
}

function verdict(hasExportFailures) {
  const damaged = report.warnings.filter((warning) => warning.kind === "damaged");
  const lines = [...report.step_lines, report.steady_step?.comparison].filter(Boolean);
  const isOnlyExport = hasExportFailures && findings.length === 0;
  return h(
    "header.verdict",
    h("h1", isOnlyExport ? "torch.export met code that it cannot trace as given." : report.verdict),
    lines.length > 0 && h("p", lines.join(" ")),
    damaged.length > 0 && h("p.error", "The logs are damaged, so totals may be too low."),
  );
}

export async function overview({ id }) {
  const target = findings.find((finding) => finding.id === id);
  if (id && !target) {
    return null;
  }
  const exported = await exportFailures();
  const phases = phaseParts(report.phases);
  const pageSize = Math.max(FINDINGS_AT_FIRST, target?.number ?? 0);
  return [
    verdict(Boolean(exported)),
    compiles.length > 0 && tiles(),
    h(
      ".overview",
      h(
        "section.findings",
        { "aria-label": "Findings" },
        exported,
        pagedList(findings, (finding) => findingCard(finding, finding === target), pageSize),
        !exported &&
          findings.length === 0 &&
          card("No findings", note("The logs show nothing to fix.")),
      ),
      h(
        "aside",
        report.chart && timeChart(report.chart),
        phases.length > 0 && card("Compile time by phase", splitBar(phases), legend(phases)),
        evidenceNotes(),
      ),
    ),
  ];
}
