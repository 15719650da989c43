// Scales, axes, labels and legends.
import { svg, tip } from "./dom.js";
import { amount, multiple } from "./units.js";

const FONT = "Helvetica, Arial, sans-serif";
const LONGEST_NAME = 2000;
const SHORTEST_QUALIFIER = 30;
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `12px ${FONT}`;

/** What an axis below a chart takes, with its title. */
export const AXIS_HEIGHT = 40;

const widths = new Map();

export function textWidth(text) {
  if (!widths.has(text)) widths.set(text, ruler.measureText(text).width);
  return widths.get(text);
}

export const newChart = (width) => svg("svg", { width, role: "img", "font-family": FONT, "font-size": 12 });

export function endChart(chart, height) {
  chart.setAttribute("height", Math.ceil(height));
  return chart;
}

/** As much of the text as fits. A path keeps its end. */
export function fitted(text, width, keepsEnd = text.startsWith("/")) {
  const cut = (length) => (keepsEnd ? `…${text.slice(-length)}` : `${text.slice(0, length)}…`);
  const full = textWidth(text);
  if (full <= width) return text;
  let length = Math.floor((text.length * width) / full);
  while (length > 1 && textWidth(cut(length)) > width) length--;
  return length > 1 ? cut(length).toWellFormed() : "";
}

/** A function's name without its return type, template arguments and parameters. */
function bareName(name) {
  let bare = name.replaceAll("(anonymous namespace)::", "").replace(/<lambda\([^<>]*\)>/g, "{lambda}");
  for (let before; before !== bare;)
    [before, bare] = [bare, bare.replace(/(?<=\w)<[^<>]*>|(?<=operator<<?) <[^<>]*>/g, "")];
  return bare.replace(/(?<=[\w\])]) ?\((?!\)\().*$/, "").replace(/^\S+ (?=\w+::)/, "");
}

/** As much of a function's name as fits. Once it is bare, it loses its qualifiers, from the left. */
export function fittedName(name, width) {
  if (textWidth(name) <= width) return name;
  const bare = bareName(name.slice(0, LONGEST_NAME));
  if (textWidth(bare) <= width || /^\/|\+0x| /.test(bare)) return fitted(bare, width);
  const parts = bare.split(/(?<=::|\/|\.)(?=[A-Za-z_(~])/);
  // The last part may only number a closure or a copy.
  const needed = /^(func\d|abi\d|h[0-9a-f]{16}$|(isra|part|constprop|cold)\b)/.test(parts.at(-1)) ? 2 : 1;
  const own = parts.slice(-needed).join("");
  if (textWidth(`…${own}`) + SHORTEST_QUALIFIER > width) return fitted(own, width);
  return fitted(bare, width, true);
}

export const label = (x, y, text, anchor = "start", color = "ink") =>
  svg("text", { x, y: y + 4, "text-anchor": anchor, fill: `var(--${color})` }, text);

/** The name of a row, which ends at `right`. */
export function rowLabel(right, y, text) {
  const element = label(right - 8, y, fitted(text, right - 10), "end");
  element.append(tip(text));
  return element;
}

/** The room for the names of rows. */
export const labelRoom = (names, width, share = 0.36) =>
  Math.min(names.reduce((widest, name) => Math.max(widest, textWidth(name)), 0) + 12, width * share);

export const line = (x1, y1, x2, y2, color = "rule", more = {}) =>
  svg("line", { x1, y1, x2, y2, stroke: `var(--${color})`, ...more });

function evenTicks(low, high, wanted, leastStep) {
  const rough = Math.max((high - low) / wanted, leastStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999);
  const first = Math.ceil(low / step - 1e-9);
  const values = Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, i) => (first + i) * step || 0);
  return { values, decimals: Math.min(Math.max(0, -Math.floor(Math.log10(step) + 1e-9)), 12) };
}

/** Maps values to pixels. Its `ticks` are pairs of a value and a text, and its `title` names the unit. */
export function linearScale({ low = 0, high, unit, title, whole }, from, to, spacing = 90) {
  if (!(high > low)) high = low + (Math.abs(low) || 1);
  const [factor, name] = unit === "change" || unit === "share" ? [0.01, "%"] : multiple(Math.max(high, -low), unit);
  const wanted = Math.max(Math.abs(to - from) / spacing, 3);
  const { values, decimals } = evenTicks(low / factor, high / factor, wanted, whole ? 1 : 0);
  const format = new Intl.NumberFormat("en-US", {
    minimumFractionDigits: decimals,
    maximumFractionDigits: decimals,
    signDisplay: unit === "change" ? "exceptZero" : "auto",
  });
  return Object.assign((value) => from + ((value - low) / (high - low)) * (to - from), {
    ticks: values.map((value) => [value * factor, format.format(value)]),
    title: name && name !== title.toLowerCase() ? `${title} (${name})` : title,
  });
}

export function logScale({ low, high, unit, title }, from, to, spacing = 70) {
  const [first, last] = [Math.log10(low), Math.log10(Math.max(high, low * 2))];
  const room = Math.abs(to - from) / (last - first) / spacing;
  const ticks = [];
  for (let power = Math.floor(first); power <= last; power += Math.ceil(1 / room)) {
    for (const value of (room > 3 ? [1, 2, 5] : [1]).map((digit) => digit * 10 ** power)) {
      const text =
        unit === "share" ? `${Number((100 * value).toPrecision(1))}%` : amount(value, unit === "ns" ? unit : "");
      if (value >= low * 0.999 && Math.log10(value) <= last + 1e-9) ticks.push([value, text.replace(/\.0+ /, " ")]);
    }
  }
  const named = unit && !["ns", "share"].includes(unit) ? `${unit}, ` : "";
  return Object.assign((value) => from + ((Math.log10(value) - first) / (last - first)) * (to - from), {
    ticks,
    title: `${title} (${named}log scale)`,
  });
}

/** Grid lines from `top` to `bottom`, with the ticks and the title below them. */
export function bottomAxis(scale, left, right, top, bottom) {
  const anchor = (x, text) =>
    x + textWidth(text) / 2 > right + 10 ? "end" : x < textWidth(text) / 2 ? "start" : "middle";
  return svg(
    "g",
    null,
    scale.ticks.map(([value, text]) => [
      line(scale(value), top, scale(value), bottom + 4),
      label(scale(value), bottom + 13, text, anchor(scale(value), text), "faint"),
    ]),
    label((left + right) / 2, bottom + 31, scale.title, "middle", "faint"),
  );
}

export function leftAxis(scale, left, right, top, bottom) {
  const title = label(0, 0, scale.title, "middle", "faint");
  title.setAttribute("transform", `translate(7 ${(top + bottom) / 2}) rotate(-90)`);
  return svg(
    "g",
    null,
    title,
    scale.ticks.map(([value, text]) => [
      line(left - 4, scale(value), right, scale(value)),
      label(left - 7, scale(value), text, "end", "faint"),
    ]),
  );
}

/** Adds a legend at the top, and returns its height. `key(index, x, y)` draws the sign of an entry. */
export function legend(chart, names, left, key) {
  const width = Number(chart.getAttribute("width"));
  let [x, y] = [left, 8];
  names.forEach((name, index) => {
    const text = fitted(name, width - left - 26);
    if (x > left && x + textWidth(text) + 24 > width) [x, y] = [left, y + 18];
    chart.append(svg("g", null, key(index, x + 9, y), label(x + 23, y, text)));
    x += textWidth(text) + 40;
  });
  return y + 18;
}

export const swatch = (x, y, fill) => svg("rect", { x: x - 6, y: y - 6, width: 14, height: 12, rx: 2, fill });
