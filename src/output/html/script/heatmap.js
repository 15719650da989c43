// A grid of cells darker where the value is higher.
import { AXIS_HEIGHT, bottomAxis, endChart, label, leftAxis, linearScale, newChart } from "./axes.js";
import { clamp, groupBy, least, most } from "./data.js";
import { svg, tip } from "./dom.js";
import { amount } from "./units.js";

const SHADES = 7;
const MOST_TIPS = 2500;

// Values that span orders of magnitude get a logarithmic scale.
function shading(cells) {
  const [low, high] = [least(cells, (cell) => cell.value), most(cells, (cell) => cell.value)];
  const log = high > 100 * low;
  const position = (value) => (log ? Math.log(value / low) / Math.log(high / low) : value / high);
  return {
    low: log ? low : 0,
    high,
    log,
    of: (cell) => Math.min(Math.floor(position(cell.value) * SHADES), SHADES - 1),
  };
}

function shadeKey(shades, right, unit) {
  const left = right - 64 - SHADES * 14;
  return svg(
    "g",
    null,
    label(left - 6, 8, `${shades.log ? "log scale, " : ""}${amount(shades.low, unit)}`, "end", "faint"),
    Array.from({ length: SHADES }, (_, i) =>
      svg("rect", { x: left + i * 14, y: 2, width: 14, height: 12, fill: `var(--h${i})` }),
    ),
    label(right - 58, 8, amount(shades.high, unit), "start", "faint"),
  );
}

/** A cell has `x`, `y`, `value` and `text`. An axis has `high`, `step` (the size of a cell), `title`, and maybe `unit`. */
export function heatChart(width, allCells, across, down, unit) {
  const chart = newChart(width);
  const cells = allCells.filter((cell) => cell.value > 0);
  const [left, right, top] = [54, width - 10, 24];
  const bottom = top + (across.unit ? clamp((down.high / down.step) * 24, 48, 260) : Math.min(right - left, 320));
  // The number of a thing that is counted stands at the middle of its row.
  const centred = (axis) => (axis.unit ? axis : { ...axis, low: -0.5, high: axis.high - 0.5, whole: true });
  const x = linearScale(centred(across), left, right, across.unit ? 90 : 40);
  const y = linearScale(centred(down), top, bottom, 24);
  const box = (cell) => {
    const [x0, y0] = [x(cell.x - (across.unit ? 0 : 0.5)), y(cell.y - 0.5)];
    return [x0, y0, Math.min(x(across.step) - x(0), right - x0), Math.min(y(down.step) - y(0), bottom - y0)];
  };
  chart.append(
    bottomAxis(x, left, right, bottom, bottom),
    leftAxis(y, left, left, top, bottom),
    svg("rect", { x: left, y: top, width: right - left, height: bottom - top, fill: "none", stroke: "var(--rule)" }),
  );
  if (!cells.length) return endChart(chart, bottom + AXIS_HEIGHT);
  const shades = shading(cells);
  const outline = ([x0, y0, w, h]) =>
    `M${x0.toFixed(2)} ${y0.toFixed(2)}h${w.toFixed(2)}v${h.toFixed(2)}h${(-w).toFixed(2)}z`;
  for (const [shade, group] of groupBy(cells, shades.of)) {
    const style = { fill: `var(--h${shade})`, "shape-rendering": "crispEdges" };
    const paths =
      cells.length > MOST_TIPS
        ? svg("path", { d: group.map(box).map(outline).join("") })
        : group.map((cell) => svg("path", { d: outline(box(cell)) }, tip(`${cell.text}: ${amount(cell.value, unit)}`)));
    chart.append(svg("g", style, paths));
  }
  chart.append(shadeKey(shades, right, unit));
  return endChart(chart, bottom + AXIS_HEIGHT);
}
