// Horizontal bars, stacked if there are several series.
import {
  AXIS_HEIGHT,
  bottomAxis,
  endChart,
  label,
  labelRoom,
  legend,
  linearScale,
  newChart,
  rowLabel,
  swatch,
  textWidth,
} from "./axes.js";
import { seriesFill } from "./colors.js";
import { most, sum } from "./data.js";
import { svg, tip } from "./dom.js";
import { amount, count } from "./units.js";

const BAR_PITCH = 24;

/** Each bar has a `name`, and `values` by series. `axis` has a `title` and a `unit`. */
export function barChart(width, bars, series, axis) {
  const chart = newChart(width);
  const fills = series.map((_, index) => seriesFill(chart, index));
  const format = (value) =>
    ["ns", "s", "bytes", "share"].includes(axis.unit) ? amount(value, axis.unit) : count(value);
  const total = (bar) => sum(bar.values, (value) => value);
  const left = labelRoom(
    bars.map((bar) => bar.name),
    width,
  );
  const right = width - most(bars, (bar) => textWidth(format(total(bar)))) - 8;
  const top = series.length > 1 ? legend(chart, series, left, (index, x, y) => swatch(x, y, fills[index])) : 0;
  const bottom = top + bars.length * BAR_PITCH;
  const scale = linearScale({ high: most(bars, total), whole: !axis.unit, ...axis }, left, right);
  chart.append(bottomAxis(scale, left, right, top, bottom));
  bars.forEach((bar, row) => {
    const y = top + (row + 0.5) * BAR_PITCH;
    let reached = 0;
    bar.values.forEach((value, index) => {
      if (!(value > 0)) return;
      const box = {
        x: scale(reached),
        y: y - 8,
        width: Math.max(scale(value) - left, 0.5),
        height: 16,
        fill: fills[index],
      };
      chart.append(svg("rect", box, tip(`${bar.name}, ${series[index]}: ${format(value)}`)));
      reached += value;
    });
    chart.append(rowLabel(left, y, bar.name), label(scale(reached) + 6, y, format(total(bar))));
  });
  return endChart(chart, bottom + AXIS_HEIGHT);
}
