// The tree of the call stacks that led to compiles.

import { checkbox, fill, h, pagedList } from "#js/dom.js";
import { counted } from "#js/format.js";
import { card, compileChips, frameLine, heading, perProcess } from "#js/parts.js";
import { shared, sharedList } from "#js/report.js";

const newNode = (place) => ({ place, children: new Map(), compiles: [], count: 0 });

function buildTree(compiles, showsFramework) {
  const root = newNode();
  for (const compile of compiles) {
    const callers = sharedList(compile.callers).filter(
      (place) => showsFramework || !place.is_framework,
    );
    let node = root;
    for (const place of [...callers, shared(compile.place)]) {
      const key = `${place.file}:${place.line}:${place.function}`;
      if (!node.children.has(key)) {
        node.children.set(key, newNode(place));
      }
      node = node.children.get(key);
      node.count++;
    }
    node.compiles.push(compile);
  }
  return root;
}

/** Calls without a fork stay at one depth, or the tree would run off the screen. */
function branch(first) {
  const chain = [first];
  while (chain.at(-1).children.size === 1) {
    chain.push(...chain.at(-1).children.values());
  }
  const [top, ...rest] = chain.map((node) =>
    h(".call", frameLine(node.place), node.compiles.length > 0 && compileChips(node.compiles, 24)),
  );
  if (first.children.size === 0) {
    return h(".leaf", top);
  }
  const forks = branches(chain.at(-1));
  return h(
    "details.branch",
    { open: true },
    h("summary", top, h("span.faint.push", counted(first.count, "compile"))),
    h(".branch-body", rest, forks),
  );
}

const branches = (node) => pagedList([...node.children.values()], branch);

export function stacksView() {
  const tree = (process) => {
    const body = h("div");
    const show = (showsFramework) =>
      fill(body, branches(buildTree(process.compiles, showsFramework)));
    show(false);
    return card(null, h(".tools", checkbox("Show PyTorch's own frames", false, show)), body);
  };
  return [
    heading("Call stacks", "The calls that led to each compile, outermost first."),
    perProcess(tree),
  ];
}
