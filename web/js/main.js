// The frame of the page, and the choice of view by its address.

import { texts } from "#js/artifacts.js";
import { button, fill, h } from "#js/dom.js";
import { address, currentAddress, go } from "#js/links.js";
import { badge, heading } from "#js/parts.js";
import { compiles, functions, processes, report } from "#js/report.js";
import { artifactView } from "#js/views/artifact.js";
import { breaksView } from "#js/views/breaks.js";
import { cacheView } from "#js/views/cache.js";
import { compareView } from "#js/views/compare.js";
import { compileView } from "#js/views/compile.js";
import { compilesView } from "#js/views/compiles.js";
import { functionsView } from "#js/views/functions.js";
import { overview } from "#js/views/overview.js";
import { provenanceView } from "#js/views/provenance.js";
import { ranksView } from "#js/views/ranks.js";
import { searchView } from "#js/views/search.js";
import { stacksView } from "#js/views/stacks.js";
import { steadyStepView } from "#js/views/steady_step.js";
import { timelineView } from "#js/views/timeline.js";

// A view returns its content, or nothing if the address names what the report does not have.
// Those with a label get a tab, unless they would be empty; the others lie `under` a tab.
const VIEWS = [
  { name: "overview", label: "Overview", render: overview },
  { name: "breaks", label: "Breaks", render: breaksView, isEmpty: !report.break_reasons.length },
  { name: "functions", label: "Functions", render: functionsView, isEmpty: !functions.length },
  { name: "compiles", label: "Compiles", render: compilesView },
  { name: "timeline", label: "Timeline", render: timelineView, isEmpty: !report.phases },
  { name: "stacks", label: "Call stacks", render: stacksView, isEmpty: !compiles.length },
  { name: "cache", label: "Cache", render: cacheView, isEmpty: !report.cache_lines.length },
  { name: "step", label: "Steady step", render: steadyStepView, isEmpty: !report.steady_step },
  { name: "ranks", label: "Ranks", render: ranksView, isEmpty: processes.length < 2 },
  { name: "finding", under: "overview", render: overview },
  { name: "compile", under: "compiles", render: compileView },
  { name: "artifact", under: "compiles", render: artifactView },
  { name: "compare", under: "compiles", render: compareView },
  { name: "provenance", under: "compiles", render: provenanceView },
  { name: "search", render: searchView },
];

const main = h("main", { tabindex: -1 });
const tabs = VIEWS.filter((view) => view.label && !view.isEmpty).map((view) =>
  h("a", { href: address(view.name) }, view.label),
);
const searchBox = h("input", {
  type: "search",
  "aria-label": "Search",
  placeholder: texts.length > 0 ? "Search all artifacts   /" : "Search   /",
});

async function showView() {
  const asked = location.hash;
  const { view: name, parameters } = currentAddress();
  const view = VIEWS.find((one) => one.name === (name || "overview") && !one.isEmpty);
  main.setAttribute("aria-busy", true);
  const content = await view?.render(parameters);
  if (asked !== location.hash) {
    return;
  }
  fill(main, content ?? heading("Not in this report", "The link may be meant for another one."));
  for (const tab of tabs) {
    tab.ariaCurrent = tab.hash === address(view?.under ?? view?.name) ? "page" : null;
  }
  main.removeAttribute("aria-busy");
  main.dataset.address = asked;
  main.focus({ preventScroll: true });
  const target = main.querySelector(".target, .artifact .current");
  if (target) {
    target.scrollIntoView({ block: target.matches(".target") ? "start" : "center" });
  } else {
    scrollTo(0, 0);
  }
}

function switchTheme() {
  const root = document.documentElement;
  const isDark = (root.dataset.theme ?? systemTheme()) === "dark";
  root.dataset.theme = isDark ? "light" : "dark";
  if (main.querySelector("canvas")) {
    showView();
  }
}

function systemTheme() {
  return matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
}

function search(event) {
  event.preventDefault();
  go(address("search", { for: searchBox.value }));
}

function frame() {
  return h(
    "header.top",
    button("Skip to the content", () => main.focus(), { class: "skip" }),
    h(
      ".top-row",
      h("a.brand", { href: address("overview") }, "compile", h("span", "scope")),
      h("span.run-facts", report.facts.join("  ·  "), report.is_redacted && badge("redacted")),
      h("form", { role: "search", onsubmit: search }, searchBox),
      button(h("span.theme-icon"), switchTheme, { "aria-label": "Switch between light and dark" }),
    ),
    h("nav", { "aria-label": "Views" }, tabs),
  );
}

addEventListener("hashchange", showView);
addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, select")) {
    event.preventDefault();
    searchBox.focus();
    searchBox.select();
  }
});
document
  .getElementById("plain")
  .replaceWith(frame(), main, h("footer", `compilescope ${report.version}`));
await showView();
