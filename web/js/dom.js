// The only way in which the page makes elements. Strings always become text, never markup.

/** `h("a.chip", { href, onclick }, "text", [more])`; children that are null or false are left out. */
export function h(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  if (classes.length > 0) {
    element.className = classes.join(" ");
  }
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) {
      element.addEventListener(name.slice(2), value);
    } else if (value != null && value !== false) {
      element.setAttribute(name, value === true ? "" : value);
    }
  }
  return fill(element, content);
}

export function fill(element, ...content) {
  element.replaceChildren();
  for (const child of content.flat(Infinity)) {
    if (child != null && child !== false) {
      element.append(child);
    }
  }
  return element;
}

export function button(label, onclick, attributes = {}) {
  return h("button", { type: "button", onclick, ...attributes }, label);
}

/** `options` are texts; `onchange` gets the index of the chosen one. */
export function select(label, options, chosen, onchange) {
  const items = options.map((text, index) => h("option", { selected: index === chosen }, text));
  const changed = (event) => onchange(event.target.selectedIndex);
  return h("label", h("span", label), h("select", { onchange: changed }, items));
}

export function checkbox(label, checked, onchange) {
  const changed = (event) => onchange(event.target.checked);
  return h("label", h("input", { type: "checkbox", checked, onchange: changed }), label);
}

export function filterBox(label, value, oninput) {
  const attributes = { type: "search", "aria-label": label, placeholder: label, value };
  return h("input", { ...attributes, oninput: (event) => oninput(event.target.value) });
}

/** A fold whose content is made when it is first opened. */
export function fold(summary, makeContent, open = false) {
  const body = h(".fold-body");
  const load = () => body.hasChildNodes() || fill(body, makeContent());
  if (open) {
    load();
  }
  return h("details", { open, ontoggle: load }, h("summary", summary), body);
}

/** Adds `items` to `parent` a page at a time. Returns the button that adds the next page. */
export function addInPages(parent, items, render, pageSize = 100) {
  let shown = 0;
  const more = button("", addPage, { class: "more" });
  function addPage() {
    const page = items.slice(shown, shown + pageSize);
    parent.append(...page.map((item, index) => render(item, shown + index)));
    shown += page.length;
    more.textContent = `Show more (${items.length - shown} left)`;
    more.hidden = shown === items.length;
  }
  addPage();
  return more;
}

export function pagedList(items, render, pageSize) {
  const list = h(".list");
  return [list, addInPages(list, items, render, pageSize)];
}

/** A heading that starts with ">" makes its column numeric. `cells(item)` gives a row. */
export function table(headings, items, cells) {
  const align = (column) => (headings[column].startsWith(">") ? ".number" : "");
  const head = headings.map((text, column) => h(`th${align(column)}`, text.replace(/^>/, "")));
  const body = h("tbody");
  const row = (item, index) =>
    h(
      "tr",
      cells(item, index).map((cell, column) => h(`td${align(column)}`, cell)),
    );
  const more = addInPages(body, items, row);
  return h(".table", h("table", h("thead", h("tr", head)), body), more);
}

export function copyButton(text, label = "Copy") {
  return button(label, async ({ target }) => {
    // A page that is served without TLS has no clipboard.
    const copied = await navigator.clipboard?.writeText(text).then(
      () => true,
      () => false,
    );
    target.textContent = copied ? "Copied" : "Select it to copy";
    setTimeout(() => fill(target, label), 1500);
  });
}

export function saveButton(label, fileName, makeText) {
  return button(label, async () => {
    const href = URL.createObjectURL(new Blob([await makeText()], { type: "text/plain" }));
    h("a", { href, download: fileName }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}
