// Overhead traces: their figures, distributions and tails, and how they change with a label of the runs.
import { distinct, groupBy, sum } from "./data.js";
import { menu } from "./dom.js";
import { figure, figureOfChoice } from "./figure.js";
import { plotChart } from "./plot.js";
import { column, leftOutRemark, tableCard, textColumn } from "./table.js";
import { amount } from "./units.js";

const MOST_LINES = 8;
const STATISTICS = {
  Maximum: "max",
  "99.9th percentile": "p999",
  "99th percentile": "p99",
  Mean: "mean",
  Median: "median",
};

const labelText = (labels, keys = Object.keys(labels ?? {})) =>
  keys.map((key) => `${key}=${labels?.[key] ?? "none"}`).join(" ");

const variedKeys = (rows) =>
  [...new Set(rows.flatMap((row) => Object.keys(row.labels ?? {})))].filter(
    (key) => distinct(rows, (row) => row.labels?.[key]).length > 1,
  );

const eventOf = (row) => (row.unit === "ns" ? row.event : `${row.event} (${row.unit})`);

const linesRemark = (groups) =>
  groups.size > MOST_LINES ? `Only the first ${MOST_LINES} of ${groups.size} groups are drawn.` : "";

/** A line for each group of runs, for one event at a time. */
function distributionCard(options, all, seriesOf, up) {
  const keys = variedKeys(all);
  return figureOfChoice({ half: true, ...options }, "Event", distinct(all, eventOf), (event) => {
    const rows = all.filter((row) => eventOf(row) === event);
    const groups = groupBy(rows, (row) => labelText(row.labels, keys));
    const series = [...groups]
      .slice(0, MOST_LINES)
      .map(([name, group]) => ({ name, ...seriesOf(group, groups.size === 1) }));
    return {
      rows,
      remark: [linesRemark(groups), options.remark],
      draw: (width) => plotChart(width, series, { log: true, unit: rows[0].unit, title: "Overhead" }, up),
    };
  });
}

const histogramSeries = (bins, filled) => ({
  filled,
  points: bins
    .filter((bin) => bin.low > 0)
    .flatMap((bin, i, all) =>
      [
        all[i - 1]?.high !== bin.low && { x: bin.low, y: 0 },
        { x: bin.low, y: bin.count },
        { x: bin.high, y: bin.count },
        all[i + 1]?.low !== bin.high && { x: bin.high, y: 0 },
      ].filter(Boolean),
    ),
});

// Up to each value, the samples that are greater are those beyond the point before it.
const tailSeries = (points) => ({
  points: points.flatMap((point, i) => [
    { x: point.value, y: 1 - (points[i - 1]?.fraction ?? 0) },
    { x: point.value, y: 1 - point.fraction },
  ]),
});

export function overheadCards(set) {
  const rows = set.table("overheads");
  const keys = variedKeys(rows);
  const figureColumn = (title, name) => column(title, name, (value, row) => amount(value, row.unit));
  const histogram = set.table("overhead_histogram");
  return [
    tableCard(
      { id: set.id("overheads"), title: "Overheads", remark: leftOutRemark(rows, "overheads") },
      [
        textColumn("Event", "event"),
        textColumn("Group", (row) => labelText(row.labels, keys)),
        column("Samples", "count"),
        figureColumn("Median", "median"),
        figureColumn("Mean", "mean"),
        figureColumn("99%", "p99"),
        figureColumn("99.9%", "p999"),
        figureColumn("Max", "max"),
        textColumn("Note", (row) => (row.doubtful ? "maximum in doubt" : "")),
      ],
      rows,
    ),
    distributionCard(
      {
        id: set.id("histogram"),
        title: "Histogram",
        about: "Twenty bins to a power of ten. Samples of 0 are not drawn.",
        remark: leftOutRemark(histogram, "overhead_histogram"),
      },
      histogram,
      histogramSeries,
      { fromZero: true, whole: true, title: "Samples" },
    ),
    distributionCard(
      {
        id: set.id("tail"),
        title: "Tail",
        about: "The share of samples above each value, at a choice of exact points.",
        remark: leftOutRemark(set.table("overhead_cdf"), "overhead_cdf"),
      },
      set.table("overhead_cdf"),
      tailSeries,
      { log: true, unit: "share", title: "Samples above" },
    ),
  ];
}

// Of runs with equal labels, means are weighted and the other figures take the worst.
const combine = (rows, statistic) =>
  statistic === "mean"
    ? sum(rows, (row) => row.sum) / sum(rows, (row) => row.count)
    : Math.max(...rows.map((row) => row[statistic]));

function trendLines(rows, key, others, statistic) {
  const values = distinct(rows, (row) => row.labels?.[key] ?? "none");
  const numeric = values.every((value) => value !== "" && Number.isFinite(Number(value)));
  const groups = groupBy(rows, (row) => labelText(row.labels, others));
  const series = [...groups].slice(0, MOST_LINES).map(([name, group]) => ({
    name,
    points: [...groupBy(group, (row) => row.labels?.[key] ?? "none")]
      .map(([value, runs]) => {
        const y = combine(runs, statistic);
        return {
          x: numeric ? Number(value) : values.indexOf(value),
          y,
          value,
          text: `${name} ${key}=${value}: ${amount(y, rows[0].unit)}`,
        };
      })
      .sort((a, b) => a.x - b.x),
  }));
  return {
    series,
    groups,
    across: {
      title: key,
      names: numeric ? null : values.map(String),
      whole: values.every((value) => Number.isInteger(Number(value))),
    },
  };
}

/** `all` are rows of `overheads` from several runs or groups. */
export function trendCard(all) {
  const measured = all.filter((row) => row.count);
  const isNumber = (key) => measured.every((row) => Number.isFinite(Number(row.labels?.[key])));
  const keys = variedKeys(measured)
    .filter((key) => !["trial", "source"].includes(key))
    .sort((a, b) => isNumber(b) - isNumber(a));
  if (!keys.length) return null;
  const choices = { Event: distinct(measured, eventOf), Against: keys, Figure: Object.keys(STATISTICS) };
  const chosen = Object.fromEntries(Object.entries(choices).map(([name, options]) => [name, options[0]]));
  const rows = () => measured.filter((row) => eventOf(row) === chosen.Event);
  const lines = () =>
    trendLines(
      rows(),
      chosen.Against,
      keys.filter((key) => key !== chosen.Against),
      STATISTICS[chosen.Figure],
    );
  const element = figure({
    id: "trend",
    title: "Overhead by label",
    about:
      "Where runs have the same labels, the mean pools them and the other figures take the worst. --group-by pools their samples.",
    controls: Object.entries(choices).map(([name, options]) =>
      menu(name, options, (index) => {
        chosen[name] = options[index];
        element.redraw();
      }),
    ),
    subject: () => chosen.Event,
    remark: () => linesRemark(lines().groups),
    rows: () =>
      lines().series.flatMap(({ name, points }) =>
        points.map(({ value, y }) => ({
          event: rows()[0].event,
          group: name,
          label: chosen.Against,
          value,
          [STATISTICS[chosen.Figure]]: y,
          unit: rows()[0].unit,
        })),
      ),
    draw: (width) =>
      plotChart(width, lines().series, lines().across, {
        fromZero: true,
        unit: rows()[0].unit,
        title: `${chosen.Figure} of ${rows()[0].event}`,
      }),
  });
  return element;
}
