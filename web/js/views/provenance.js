// From a source line to graph nodes to kernels: choosing a line marks its kin in the other panes.

import { artifactsOf, readJson, readLines } from "#js/artifacts.js";
import { codeLine } from "#js/code.js";
import { fill, h, select } from "#js/dom.js";
import { compileNamedBy } from "#js/links.js";
import { linkOrigins } from "#js/origins.js";
import { note } from "#js/parts.js";
import { ownerHeading } from "#js/views/artifact.js";

const GRAPH_BEFORE =
  /^(before_pre_grad_graph|inductor_pre_grad_graph|before_recompile_pre_grad|dynamo_output_graph)(\.\d+)?$/;
const GRAPH_AFTER =
  /^(after_post_grad_graph|inductor_post_grad_graph|after_recompile_post_grad)(\.\d+)?$/;
const CODE = /^(inductor_output_code|inductor_aot_wrapper_code)(\.\d+)?$/;
const MAPPINGS = /^inductor_provenance_tracking_node_mappings(\.\d+)?$/;

/** One for each graph that Inductor compiled: the forward, the backward, and so on. */
function lowerings(owner) {
  const found = [];
  let [before, after] = [];
  for (const artifact of artifactsOf(owner).filter((one) => one.text)) {
    before = GRAPH_BEFORE.test(artifact.name) ? artifact : before;
    after = GRAPH_AFTER.test(artifact.name) ? artifact : after;
    if (CODE.test(artifact.name) && (before || after)) {
      found.push({ before, after, code: artifact });
      after = undefined;
    } else if (MAPPINGS.test(artifact.name) && found.length > 0) {
      found.at(-1).mappings = artifact;
    }
  }
  return found;
}

export const hasProvenance = (owner) => lowerings(owner).length > 0;

function pane(title, lines, language, choose) {
  const rows = lines.map((line) => ({ line, element: codeLine(line, language) }));
  const linked = rows.filter(({ line }) => line.keys.length > 0);
  const scroller = h(".code", { tabindex: 0, role: "group", "aria-label": title, onkeydown: move });
  let at = -1;
  function move(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && linked[at + step]) {
      event.preventDefault();
      linked[at + step].element.click();
      linked[at].element.scrollIntoView({ block: "nearest" });
    }
  }
  linked.forEach(({ line, element }, index) => {
    element.classList.add("linked");
    element.addEventListener("click", () => {
      at = index;
      choose(line, scroller);
    });
  });
  const fileLine = ({ line }, index) =>
    line.file !== lines[index - 1]?.file && h(".file", line.file);
  fill(
    scroller,
    rows.map((row, index) => [fileLine(row, index), row.element]),
  );
  return { linked, scroller, element: h("section.card.pane", h("h2", title), scroller) };
}

async function panes(lowering) {
  const [before, after, code] = await Promise.all(
    [lowering.before, lowering.after, lowering.code].map(readLines),
  );
  const origins = linkOrigins({ before, after, code, mappings: await readJson(lowering.mappings) });
  const choose = (chosen, from) => {
    const keys = new Set(chosen.keys);
    for (const { linked, scroller } of all) {
      const isKin = (line) =>
        scroller === from ? line === chosen : line.keys.some((key) => keys.has(key));
      const kin = linked.filter(({ line, element }) =>
        element.classList.toggle("current", isKin(line)),
      );
      if (scroller !== from && kin.length > 0) {
        scroller.scrollTop = kin[0].element.offsetTop - scroller.clientHeight / 3;
      }
    }
  };
  const all = [
    pane("Source", origins.source, "py", choose),
    pane("Graph as traced", origins.before, "py", choose),
    pane("Graph after Inductor's passes", origins.after, "py", choose),
    pane("Generated code", origins.code, lowering.code.text.language, choose),
  ];
  return [
    note(
      "Choose a marked line, with the mouse or the arrow keys. ",
      !origins.isMapped && [
        "These links go by source line; record with ",
        h("code", "INDUCTOR_PROVENANCE=1"),
        " to link single nodes.",
      ],
    ),
    h(
      ".panes",
      all.map((one) => one.element),
    ),
  ];
}

export async function provenanceView(parameters) {
  const owner = compileNamedBy(parameters);
  const choices = owner ? lowerings(owner) : [];
  if (choices.length === 0) {
    return null;
  }
  const body = h("div", await panes(choices[0]));
  const show = async (index) => fill(body, await panes(choices[index]));
  const choice = select(
    "Graph",
    choices.map(({ code }) => code.name),
    0,
    show,
  );
  return [
    ownerHeading(owner, "From source to kernel"),
    choices.length > 1 && h(".tools", choice),
    body,
  ];
}
