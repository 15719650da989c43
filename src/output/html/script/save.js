// Saves a chart as an SVG file that stands alone, and its data as CSV.
import { html, svg } from "./dom.js";

const MARGIN = 16;
const TITLE_HEIGHT = 28;
const LONGEST_STEM = 100;

function download(title, extension, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  const stem =
    title
      .toLowerCase()
      .match(/[a-z0-9]+/g)
      ?.join("-")
      .slice(0, LONGEST_STEM) ?? "chart";
  html("a", { href, download: `${stem}.${extension}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// Few programs besides browsers know CSS variables.
function resolveColors(picture) {
  const probe = document.body.appendChild(html("div", { class: "light" }));
  const style = getComputedStyle(probe);
  for (const element of picture.querySelectorAll("*")) {
    for (const name of ["fill", "stroke"]) {
      const variable = /^var\((.+)\)$/.exec(element.getAttribute(name));
      if (variable) element.setAttribute(name, style.getPropertyValue(variable[1]));
    }
  }
  probe.remove();
}

export function saveChart(title, chart) {
  const width = Number(chart.getAttribute("width")) + 2 * MARGIN;
  const height = Number(chart.getAttribute("height")) + 2 * MARGIN + TITLE_HEIGHT;
  const copy = chart.cloneNode(true);
  copy.setAttribute("x", MARGIN);
  copy.setAttribute("y", MARGIN + TITLE_HEIGHT);
  const picture = svg(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": chart.getAttribute("font-family") },
    svg("rect", { width, height, fill: "var(--card)" }),
    svg("text", { x: MARGIN, y: MARGIN + 14, fill: "var(--ink)", "font-size": 15, "font-weight": "bold" }, title),
    copy,
  );
  resolveColors(picture);
  // XML forbids these two, and the library has already escaped control characters.
  const text = new XMLSerializer().serializeToString(picture).replace(/[\ufffe\uffff]/g, "\ufffd");
  download(title, "svg", "image/svg+xml", text);
}

// A spreadsheet would run text that starts like a formula.
function csvField(value) {
  if (typeof value === "object" && value) return csvField(JSON.stringify(value));
  if (typeof value !== "string") return value ?? "";
  const text = /^[=+\-@\t\r]/.test(value) ? `'${value}` : value;
  return /[",;\t\n\r]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function saveRows(title, rows) {
  const columns = Object.keys(rows[0] ?? {});
  const lines = [columns, ...rows.map((row) => columns.map((name) => row[name]))];
  download(title, "csv", "text/csv", lines.map((line) => `${line.map(csvField).join(",")}\n`).join(""));
}
