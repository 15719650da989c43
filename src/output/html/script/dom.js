// Builds elements. Text only ever becomes a text node, so no name in a recording can become markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined && value !== null) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

/** An attribute that is a function listens to the event of its name. */
export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Shows what stands between backticks as code. */
export const withCode = (text = "") =>
  text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? html("code", null, part) : part));

export const tip = (text) => svg("title", null, text);

export const button = (text, click, attributes) => html("button", { type: "button", click, ...attributes }, text);

/** `change` gets an index. */
export function menu(name, options, change) {
  const items = options.map((text) => html("option", null, text));
  const list = html("select", { "aria-label": name, change: () => change(list.selectedIndex) }, items);
  return html("label", null, `${name} `, list);
}

export function searchBox(name, change) {
  const input = html("input", { type: "search", placeholder: name, "aria-label": name });
  input.addEventListener("input", () => change(input.value.toLowerCase()));
  return input;
}
