// The charts of measurements: every run as a dot, and changes as intervals against the threshold.
import {
  AXIS_HEIGHT,
  bottomAxis,
  endChart,
  label,
  labelRoom,
  legend,
  line,
  linearScale,
  newChart,
  rowLabel,
  swatch,
  textWidth,
} from "./axes.js";
import { seriesMark } from "./colors.js";
import { clamp, least, most, STYLES } from "./data.js";
import { svg, tip } from "./dom.js";
import { amount, change } from "./units.js";

const ROW_PITCH = 30;
const STYLE_COLORS = { alarm: "alarm", notice: "c0" };

function padded(low, high) {
  const margin = (high - low || Math.abs(high) / 10 || 1) * 0.06;
  return { low: low - margin, high: high + margin };
}

/** A row has a `name`, `values`, a `median` and the index of its `series`. */
export function dotChart(width, rows, axis) {
  const chart = newChart(width);
  const values = rows.flatMap((row) => row.values);
  const medianText = (row) => `${amount(row.median, axis.unit)}, n = ${row.values.length}`;
  const [left, right] = [
    labelRoom(
      rows.map((row) => row.name),
      width,
      0.3,
    ),
    width - most(rows, (row) => textWidth(medianText(row))) - 12,
  ];
  const top = legend(chart, ["run", "median"], left, (i, x, y) =>
    i ? line(x, y - 7, x, y + 7, "ink", { "stroke-width": 2 }) : seriesMark(0, x, y),
  );
  const bottom = top + rows.length * ROW_PITCH;
  const x = linearScale(
    {
      ...axis,
      ...padded(
        least(values, (value) => value),
        most(values, (value) => value),
      ),
    },
    left,
    right,
  );
  chart.append(bottomAxis(x, left, right, top, bottom));
  rows.forEach((row, place) => {
    const y = top + (place + 0.5) * ROW_PITCH;
    // The golden ratio spreads the dots evenly, and the same way each time.
    const dots = row.values.map((value, i) =>
      seriesMark(
        row.series,
        x(value).toFixed(1),
        (y + (((i * 0.618 + 0.5) % 1) - 0.5) * 14).toFixed(1),
        tip(amount(value, axis.unit)),
      ),
    );
    chart.append(
      rowLabel(left, y, row.name),
      svg("g", { class: "runs", "fill-opacity": 0.65 }, dots),
      line(x(row.median), y - 12, x(row.median), y + 12, "ink", { "stroke-width": 2 }),
      label(width, y, medianText(row), "end"),
    );
  });
  return endChart(chart, bottom + AXIS_HEIGHT);
}

/** A row has a `name`, a `note`, a `style`, and its `change`, `low`, `high` and `threshold`. */
export function intervalChart(width, rows) {
  const chart = newChart(width);
  const finite = (value) => (Number.isFinite(value) ? value : null);
  const ends = rows.flatMap((row) => [row.low, row.high, row.change, row.threshold, -row.threshold].map(finite));
  const range = padded(
    Math.min(
      least(ends, (end) => end),
      0,
    ),
    Math.max(
      most(ends, (end) => end),
      0,
    ),
  );
  const [left, right] = [
    labelRoom(
      rows.map((row) => row.name),
      width,
      0.33,
    ),
    width - most(rows, (row) => textWidth(row.note)) - 12,
  ];
  const key = (i, x, y) => (i ? swatch(x, y, "var(--t6)") : line(x - 8, y, x + 8, y, "faint", { "stroke-width": 2 }));
  const top = legend(chart, ["interval", "within the threshold"], left, key);
  const bottom = top + rows.length * ROW_PITCH;
  const scale = linearScale({ ...range, unit: "change", title: "Change from the baseline" }, left, right, 70);
  const x = (value) => clamp(scale(value), left, right);
  chart.append(bottomAxis(scale, left, right, top, bottom));
  rows.forEach((row, index) => {
    const y = top + (index + 0.5) * ROW_PITCH;
    const color = STYLE_COLORS[STYLES[row.style]] ?? "faint";
    chart.append(
      svg(
        "g",
        null,
        svg("rect", {
          x: x(-row.threshold),
          y: y - ROW_PITCH / 2,
          width: x(row.threshold) - x(-row.threshold),
          height: ROW_PITCH,
          fill: "var(--t6)",
          opacity: 0.5,
        }),
        line(x(0), y - ROW_PITCH / 2, x(0), y + ROW_PITCH / 2, "faint"),
        row.low !== null &&
          line(x(row.low), y, x(row.high), y, color, { "stroke-width": 2.5, "stroke-linecap": "round" }),
        row.change !== null &&
          svg(
            "circle",
            {
              cx: x(row.change),
              cy: y,
              r: 4.5,
              fill: `var(--${STYLE_COLORS[STYLES[row.style]] ?? "card"})`,
              stroke: `var(--${color})`,
              "stroke-width": 1.5,
            },
            tip(`${change(row.change)} (${change(row.low)} to ${change(row.high)})`),
          ),
        rowLabel(left, y, row.name),
        label(width, y, row.note, "end", STYLE_COLORS[STYLES[row.style]] ?? "ink"),
      ),
    );
  });
  return endChart(chart, bottom + AXIS_HEIGHT);
}
