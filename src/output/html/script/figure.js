// The cards that a page is made of.
import { button, html, menu } from "./dom.js";
import { saveChart, saveRows } from "./save.js";

export function card({ id, title, about, half, kind = "", actions }, ...content) {
  return html(
    "section",
    { id, class: `card ${kind} ${half ? "half" : ""}`, "aria-label": title },
    html("div", { class: "heading" }, html("h3", null, title), actions),
    html("p", { class: "about" }, about),
    content,
  );
}

export const saveButton = (format, title, click) =>
  button(format, click, { "aria-label": `Save ${title} as ${format}` });

/**
 * A card with a chart. `draw(width)` gives its SVG, `rows()` its data, `remark()` what was left out of it, and
 * `subject()` which of several things it shows. The card gets the members `drawing` and `redraw`.
 */
export function figure(options) {
  const { title, controls, draw, rows, remark, subject, footer } = options;
  const drawing = html("div", { class: "drawing" });
  const remarks = html("p", { class: "remark" });
  const fullTitle = () => (subject?.() ? `${title}: ${subject()}` : title);
  const actions = [
    saveButton("SVG", title, () => saveChart(fullTitle(), drawing.firstChild)),
    saveButton("CSV", title, () => saveRows(fullTitle(), rows())),
  ];
  const element = card({ ...options, actions }, html("div", { class: "controls" }, controls), drawing, footer, remarks);
  let width = 0;
  function redraw() {
    if (!width) return;
    const chart = draw(width);
    chart.setAttribute("aria-label", fullTitle());
    drawing.replaceChildren(chart);
    remarks.textContent = [remark?.()].flat().filter(Boolean).join(" ");
  }
  // Drawing changes the height, and may bring a scroll bar, so it cannot be done while sizes are being observed.
  new ResizeObserver(() =>
    setTimeout(() => {
      if (drawing.clientWidth === width) return;
      width = drawing.clientWidth;
      redraw();
    }),
  ).observe(drawing);
  return Object.assign(element, { drawing, redraw });
}

/** A figure of one of `choices`, which a menu named `by` picks. `describe(choice)` gives `draw`, `rows` and `remark`. */
export function figureOfChoice(options, by, choices, describe) {
  if (!choices.length) return null;
  let choice = choices[0];
  const element = figure({
    ...options,
    controls: menu(by, choices, (index) => {
      choice = choices[index];
      element.redraw();
    }),
    subject: () => choice,
    draw: (width) => describe(choice).draw(width),
    rows: () => describe(choice).rows,
    remark: () => describe(choice).remark,
  });
  if (choices.length === 1) element.querySelector(".about").append(` ${by}: ${choice}.`);
  return element;
}
