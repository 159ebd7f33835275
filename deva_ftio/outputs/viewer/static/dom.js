// Building the page. Strings become text nodes, so a name can never become markup.

export const byId = (id) => document.getElementById(id);

/** A new element. Children that are null or false are left out. */
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  fill(node, ...children);
  return node;
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat().filter((child) => (child ?? false) !== false));
}

export function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export function button(label, onclick, properties = {}) {
  return element("button", { type: "button", onclick, ...properties }, label);
}

export function swatch(colour) {
  return element("i", { className: "swatch", style: `background: rgb(${colour})` });
}

export function row(cells, tag = "td") {
  return element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
}

/** A shell command, with a button that copies it. */
export function commandBox(command) {
  const code = element("code", {}, command);
  const copy = button("Copy", async () => {
    getSelection().selectAllChildren(code);
    await navigator.clipboard.writeText(command);
    copy.textContent = "Copied";
  });
  return element("div", { className: "command" }, copy, code);
}

export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
