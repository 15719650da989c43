// The cards that a page is made of.
import { button, html, withCode } from "./dom.js";
import { saveChart, saveRows } from "./save.js";

export function card({ id, title, about, kind = "", actions }, ...content) {
  return html(
    "section",
    { id, class: `card ${kind}`, "aria-label": title },
    html("div", { class: "heading" }, html("h3", null, title), actions),
    html("p", { class: "about" }, about),
    content,
  );
}

export const remarkOf = (sentences) => html("p", { class: "remark" }, withCode(sentences.filter(Boolean).join(" ")));

export const saveButton = (format, title, click) =>
  button(format, click, { "aria-label": `Save ${title} as ${format}` });

/**
 * A card with a chart. `draw(width)` gives its SVG and `rows()` its data. `remarks` say what was left out of it, and
 * `subject` which of several things it shows; it may be a function. The card gets the members `drawing`, `redraw` and `point`.
 */
export function figure(options) {
  const { title = "Chart", controls, draw, rows, remarks, subject, footer } = options;
  const drawing = html("div", { class: "drawing" });
  const fullTitle = () => [title, typeof subject === "function" ? subject() : subject].filter(Boolean).join(": ");
  const actions = [
    saveButton("SVG", title, () => saveChart(fullTitle(), drawing.firstChild)),
    saveButton("CSV", title, () => saveRows(fullTitle(), rows())),
  ];
  const element = card(
    { ...options, actions },
    html("div", { class: "controls" }, controls),
    drawing,
    footer,
    remarkOf(remarks),
  );
  let [width, markedRow] = [0, null];
  /** Returns the label of the marked row. */
  function redraw() {
    width = drawing.clientWidth;
    if (!width) return null;
    const chart = draw(width);
    chart.setAttribute("aria-label", fullTitle());
    drawing.replaceChildren(chart);
    const isMarked = ({ textContent: text }) => text === markedRow || text.startsWith(`${markedRow} `);
    const marked = markedRow && [...chart.querySelectorAll("text > title")].find(isMarked)?.parentNode;
    marked?.classList.add("marked");
    return marked;
  }
  function point({ row }) {
    markedRow = row;
    const marked = redraw();
    if (marked) drawing.scrollTop = marked.getBBox().y - drawing.clientHeight / 2;
  }
  // Drawing changes the height, and may bring a scroll bar, so it cannot be done while sizes are being observed.
  new ResizeObserver(() => setTimeout(() => drawing.clientWidth !== width && redraw())).observe(drawing);
  return Object.assign(element, { drawing, redraw, point });
}
