// Lines, steps and histograms over two axes.
import {
  AXIS_HEIGHT,
  bottomAxis,
  endChart,
  fitted,
  leftAxis,
  legend,
  line,
  linearScale,
  logScale,
  newChart,
  textWidth,
} from "./axes.js";
import { seriesColor, seriesDash, seriesMark } from "./colors.js";
import { least, most } from "./data.js";
import { svg, tip } from "./dom.js";

const PLOT_HEIGHT = 230;
const WIDEST_TICK = 130;

function scaleOver(axis, values, from, to, spacing) {
  const high = most(values, (value) => value);
  if (axis.log)
    return logScale({ low: least(values, (value) => value) / 1.2, high: high * 1.2, ...axis }, from, to, spacing);
  const low = axis.fromZero ? 0 : least(values, (value) => value);
  const margin = (high - low) * 0.04;
  const scale = linearScale({ low: axis.fromZero ? 0 : low - margin, high: high + margin, ...axis }, from, to, spacing);
  if (axis.names)
    scale.ticks = scale.ticks.filter(([i]) => i in axis.names).map(([i]) => [i, fitted(axis.names[i], WIDEST_TICK)]);
  return scale;
}

const stroke = (index) => ({ stroke: seriesColor(index), "stroke-width": 2, "stroke-dasharray": seriesDash(index) });

/**
 * A series has a `name` and `points`, each `{x, y, text}`; those with a text get a mark. A series that is `filled` is
 * an outline down to the axis. `rules` are values of x to draw a line at. An axis may be `log`, `fromZero`, or have `names`.
 */
export function plotChart(width, series, across, up, rules = []) {
  const chart = newChart(width);
  const fits = (point) => Number.isFinite(point.y) && !(across.log && point.x <= 0) && !(up.log && point.y <= 0);
  const all = series.flatMap((each) => each.points).filter(fits);
  if (!all.length) return endChart(chart, 0);
  const key = (index, x, y) => [
    svg("path", { d: `M${x - 9} ${y}h18`, ...stroke(index) }),
    all[0].text && seriesMark(index, x, y),
  ];
  const top =
    series.length > 1
      ? legend(
          chart,
          series.map((each) => each.name),
          40,
          key,
        )
      : 8;
  const bottom = top + PLOT_HEIGHT;
  const y = scaleOver(
    up,
    all.map((point) => point.y),
    bottom,
    top,
    up.log ? 30 : 45,
  );
  const [left, right] = [
    Math.max(
      most(y.ticks, ([, text]) => textWidth(text)),
      10,
    ) + 28,
    width - 12,
  ];
  const spacing = across.names ? Math.min(most(across.names, textWidth), WIDEST_TICK) + 16 : undefined;
  const x = scaleOver(
    { whole: Boolean(across.names), ...across },
    all.map((point) => point.x),
    left,
    right,
    spacing,
  );
  chart.append(leftAxis(y, left, right, top, bottom), bottomAxis(x, left, right, top, bottom));
  for (const value of rules)
    chart.append(line(x(value), top, x(value), bottom, "alarm", { "stroke-dasharray": "4 3" }));
  series.forEach(({ points, filled }, index) => {
    const shown = points.filter(fits);
    const d = shown.map((point, i) => `${i ? "L" : "M"}${x(point.x).toFixed(1)} ${y(point.y).toFixed(1)}`).join("");
    const style = filled
      ? { fill: seriesColor(index) }
      : { fill: "none", "stroke-linejoin": "round", ...stroke(index) };
    const marks = shown.map((point) => point.text && seriesMark(index, x(point.x), y(point.y), tip(point.text)));
    chart.append(svg("g", null, svg("path", { d, ...style }), marks));
  });
  return endChart(chart, bottom + AXIS_HEIGHT);
}
