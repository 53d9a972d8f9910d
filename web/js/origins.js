// Links the lines of a source, of the graphs before and after Inductor's passes, and of the
// generated code. Each line gets `keys`; lines of two texts belong together if they share a key.
//
// Graphs name their source lines in comments. The rest comes from Inductor's own node mappings, or,
// where it logged none, from the comments above the calls of kernels.

const SOURCE_COMMENT = /^\s*# File: (.*):(\d+) in (\S+), code: (.*)/;
const NODE = /^\s+(\w+)(?:: "[^"]*")? = /;
const SOURCE_NODES = /Source Nodes: \[([^\]]*)\]/;
const DEBUG_HANDLE = /\[Provenance debug handles\] (.*)/;
const KERNEL = /\b(?:call_)?((?:triton|cpp)_\w*fused\w*|extern_kernels\.\w+|aoti_torch_\w+)/;

/** The lines of a graph, each with its `node` and its `source` where it has them. */
function readGraph(texts, sources) {
  let source = null;
  return texts.map((text) => {
    const [, file, line, , code] = text.match(SOURCE_COMMENT) ?? [];
    if (file) {
      source = `${file}:${line}`;
      sources.set(source, { file, number: Number(line), text: code });
    } else if (!text.trim() || text.includes("# No stacktrace")) {
      source = null;
    }
    const node = text.match(NODE)?.[1];
    return { text, node, source: node && source };
  });
}

/** Each line with the `kernels` that it defines or calls, and the graph's nodes that those compute. */
function readCode(texts, hasHandles) {
  let nodes = [];
  let handles = [];
  return texts.map((text) => {
    const isComment = /^\s*(#|\/\/)/.test(text);
    nodes = text.match(SOURCE_NODES)?.[1].split(", ").filter(Boolean) ?? nodes;
    handles = text.match(DEBUG_HANDLE)?.[1].split(", ") ?? handles;
    const kernel = !isComment && text.match(KERNEL)?.[1];
    const isCall =
      kernel &&
      (handles.length === 0 ||
        handles.some((one) => one.startsWith(kernel)) ||
        !kernel.startsWith("aoti"));
    if (!isCall) {
      return { text, kernels: [], nodes: [] };
    }
    const line = { text, kernels: hasHandles && handles.length > 0 ? handles : [kernel], nodes };
    [nodes, handles] = [[], []];
    return line;
  });
}

const lookUp = (table, key) => (table && Object.hasOwn(table, key) ? [table[key]].flat() : []);

export function linkOrigins({ before, after, code, mappings }) {
  const sources = new Map();
  const [pre, post] = [readGraph(before, sources), readGraph(after, sources)];
  const kernelNames = Object.keys(mappings?.cppCodeToPost ?? {});
  const isMapped = kernelNames.length > 0;
  const preSources = new Map(pre.map((line) => [line.node, line.source]));
  const calls = readCode(
    code,
    kernelNames.some((name) => name.includes(":")),
  );
  // With mappings, a key is a node of the later graph. Without, it is a source line.
  const keyed = (lines, keysOf) =>
    lines.map((line, index) => ({
      number: index + 1,
      ...line,
      keys: keysOf(line).filter(Boolean),
    }));
  const postNodesOf = (kernel) =>
    kernelNames
      .filter((name) => name === kernel || name.startsWith(`${kernel}:`))
      .flatMap((name) => lookUp(mappings.cppCodeToPost, name));
  const preLines = keyed(pre, ({ node, source }) =>
    isMapped ? lookUp(mappings.preToPost, node) : [source],
  );
  const postLines = keyed(post, ({ node, source }) => [isMapped ? node : source]);
  const bySource = Map.groupBy([...preLines, ...postLines], (line) => line.source);
  const sourceLines = Array.from(sources, ([key, line]) => ({
    ...line,
    keys: (bySource.get(key) ?? []).flatMap((one) => one.keys),
  }));
  return {
    isMapped,
    source: sourceLines.sort((a, b) => a.file.localeCompare(b.file) || a.number - b.number),
    before: preLines,
    after: postLines,
    code: keyed(calls, ({ kernels, nodes }) =>
      isMapped ? kernels.flatMap(postNodesOf) : nodes.map((node) => preSources.get(node)),
    ),
  };
}
