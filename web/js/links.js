// Every view has an address, such as "#compile?id=3/1&process=2", that can be passed on.

import { findCompile } from "#js/report.js";

export function address(view, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value != null && value !== "");
  const query = new URLSearchParams(given).toString().replaceAll("%2F", "/");
  return query ? `#${view}?${query}` : `#${view}`;
}

export function currentAddress() {
  const [view, ...query] = location.hash.slice(1).split("?");
  return { view, parameters: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

export function go(target) {
  location.hash = target;
}

const naming = (compile) => ({ id: compile.label, process: compile.process.index || null });

export const compileNamedBy = ({ id, process }) => findCompile(id, process);
export const findingAddress = (finding) => address("finding", { id: finding.id });
export const compileAddress = (compile, view = "compile") => address(view, naming(compile));

export function artifactAddress({ owner, name }, more = {}) {
  return address("artifact", { ...naming(owner), name, ...more });
}

export function compareAddress(left, right) {
  return address("compare", {
    ...naming(left.owner),
    name: left.name,
    id2: right.owner.label,
    process2: right.owner.process.index || null,
    name2: right.name,
  });
}
