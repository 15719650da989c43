// Turns the blocks that are charts into cards. output/charts.c says what their items hold.
import { barChart } from "./bars.js";
import { records } from "./data.js";
import { figure } from "./figure.js";
import { flameCard } from "./flame.js";
import { functionsCard } from "./functions.js";
import { heatChart } from "./heatmap.js";
import { dotChart, intervalChart } from "./intervals.js";
import { loadCard } from "./load.js";
import { plotChart } from "./plot.js";
import { selectionCard } from "./selector.js";
import { spansCard } from "./spans.js";
import { tableCard } from "./table.js";
import { amount } from "./units.js";

const [FILLED_LINE, RULE, TICK] = [1, 2, 3];

/** The heading of an axis's column in a CSV file. */
const headingOf = ({ title, unit }) => (unit ? `${title} (${unit})` : title);

function barsCard({ items, across }, options) {
  const series = items.filter((item) => item.flags).map((item) => item.label);
  if (!series.length) series.push(across.title);
  const bars = items.filter((item) => !item.flags).map(({ label, numbers }) => ({ name: label, values: numbers }));
  return figure({
    ...options,
    draw: (width) => barChart(width, bars, series, across),
    rows: () =>
      bars.map(({ name, values }) => ({
        name,
        ...Object.fromEntries(series.map((each, i) => [each, values[i]])),
        unit: across.unit,
      })),
  });
}

function heatmapCard({ items, across, up, unit }, options) {
  const place = ({ title, unit: own, step, high }, at) =>
    `${title.toLowerCase()} ${own ? amount(at, own) : step > 1 ? `${at}–${Math.min(at + step, high) - 1}` : at}`;
  const cells = records(items[0].numbers, 3, (column, row, value) => {
    const [x, y] = [column * across.step, row * up.step].map((at) => Number(at.toPrecision(15)));
    return { x, y, value, text: `${place(up, y)}, ${place(across, x)}` };
  });
  return figure({
    ...options,
    draw: (width) => heatChart(width, cells, across, up, unit),
    rows: () => cells.map(({ x, y, value }) => ({ [headingOf(up)]: y, [headingOf(across)]: x, value, unit })),
  });
}

function intervalsCard({ items }, options) {
  const rows = items.map(({ label, note, numbers: [change, low, high, threshold] }) => {
    return { name: label, change, low, high, threshold, note };
  });
  const styled = rows.map((row, i) => ({ ...row, style: items[i].flags }));
  return figure({ ...options, draw: (width) => intervalChart(width, styled), rows: () => rows });
}

function dotsCard({ items, across }, options) {
  const rows = items.map(({ label, flags, numbers }) => {
    return { name: label, series: flags, median: numbers[0], values: numbers.slice(1) };
  });
  return figure({
    ...options,
    draw: (width) => dotChart(width, rows, across),
    rows: () => rows.flatMap(({ name, values }) => values.map((value) => ({ name, value, unit: across.unit }))),
  });
}

function plotCard({ items, across, up, names }, options) {
  const series = items
    .filter(({ flags }) => flags <= FILLED_LINE)
    .map(({ label, flags, numbers }) => ({
      name: label,
      filled: flags === FILLED_LINE,
      points: records(numbers, 3, (x, y, note) => ({ x, y, text: names[note] })),
    }));
  const rules = items.filter(({ flags }) => flags === RULE).map(({ numbers }) => numbers[0]);
  const ticks = items.filter(({ flags }) => flags === TICK).map(({ label }) => label);
  return figure({
    ...options,
    draw: (width) => plotChart(width, series, ticks.length ? { ...across, names: ticks } : across, up, rules),
    rows: () =>
      series.flatMap(({ name, points }) =>
        points.map(({ x, y }) => ({ series: name, [headingOf(across)]: ticks[x] ?? x, [headingOf(up)]: y })),
      ),
  });
}

/**
 * By the kind of a block, what makes its card from it and the options of a figure. A card may have the members
 * `redraw()`, and `point(evidence)`, which marks a row or zooms in.
 */
export const CARD_MAKERS = {
  table: (block, options) => (block.profile ? functionsCard : tableCard)(block, options),
  bars: barsCard,
  heatmap: heatmapCard,
  intervals: intervalsCard,
  dots: dotsCard,
  plot: plotCard,
  flame: flameCard,
  timeline: spansCard,
  profile: selectionCard,
  load: loadCard,
};
