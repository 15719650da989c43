// Benchmark results and comparisons.
import { endChart, fitted, label, labelRoom, newChart, rowLabel } from "./axes.js";
import { distinct, groupBy, sum } from "./data.js";
import { differenceCard } from "./difference.js";
import { facts, svg, tip } from "./dom.js";
import { figureOfChoice } from "./figure.js";
import { dotChart, intervalChart, verdictText } from "./intervals.js";
import { plotChart } from "./plot.js";
import { column, leftOutRemark, tableCard, textColumn } from "./table.js";
import { amount, baseName, change, count, percent } from "./units.js";

const MOST_CHANGES = 100;
const MOST_STRIPS = 40;
const CELL_HEIGHT = 38;

const seriesKey = (row) => JSON.stringify([row.benchmark, row.config ?? "", row.metric]);

/** Names rows by those of their benchmark and configuration that differ among them. */
function namer(rows) {
  const differing = ["benchmark", "config"].filter((key) => distinct(rows, (row) => row[key]).length > 1);
  const keys = differing.length
    ? differing
    : [rows[0]?.config && rows[0].benchmark === "bench" ? "config" : "benchmark"];
  return (row) =>
    keys
      .map((key) => row[key])
      .filter(Boolean)
      .join(" · ");
}

const metricsOf = (rows) =>
  distinct(
    rows.toSorted((a, b) => b.decides - a.decides),
    (row) => row.metric,
  );

export function verdictFacts(set) {
  const rows = set.table("comparison").filter((row) => row.decides);
  if (!rows.length) return null;
  const [row] = rows;
  const threshold = ["Threshold", percent(row.threshold)];
  if (rows.length === 1) {
    const interval = Number.isFinite(row.low) && `${change(row.low)} to ${change(row.high)}`;
    return facts([
      ["Verdict", verdictText(row)],
      [`Change in ${row.metric}`, change(row.change)],
      ["Interval", interval],
      ["Baseline", amount(row.baseline, row.unit)],
      ["Candidate", amount(row.candidate, row.unit)],
      threshold,
    ]);
  }
  const tally = (verdict) => count(rows.filter((each) => each.verdict === verdict).length);
  return facts([
    ["Slower", tally("slower")],
    ["Faster", tally("faster")],
    ["Same", tally("same")],
    ["Inconclusive", tally("inconclusive")],
    ["No verdict", tally(null) !== "0" && tally(null)],
    threshold,
  ]);
}

function changesCard(set) {
  const all = set.table("comparison");
  const about = "The estimate of each change, with its interval. A filled dot is a sure change.";
  return figureOfChoice({ id: set.id("changes"), title: "Changes", about }, "Metric", metricsOf(all), (metric) => {
    const rows = all.filter((row) => row.metric === metric);
    const largest = new Set(rows.toSorted((a, b) => Math.abs(b.change) - Math.abs(a.change)).slice(0, MOST_CHANGES));
    const remark = [
      rows.length > MOST_CHANGES && `These are the ${MOST_CHANGES} largest of ${count(rows.length)}.`,
      leftOutRemark(all, "comparison"),
    ];
    return {
      rows,
      remark,
      draw: (width) =>
        intervalChart(
          width,
          rows.filter((row) => largest.has(row)),
          namer(rows),
        ),
    };
  });
}

/** The rows of `benchmarks`, each with its `values`. A comparison has those of both sides. */
function seriesOf(sources) {
  return [...groupBy(sources, (source) => source.side)].flatMap(([side, group]) => {
    const runs = group
      .flatMap((source) => source.runs ?? [])
      .map(([benchmark, config, metric, values]) => ({ benchmark, config, metric, values }));
    const bySeries = groupBy(runs, seriesKey);
    return group
      .flatMap((source) => source.table("benchmarks"))
      .map((row) => ({ ...row, side, values: (bySeries.get(seriesKey(row)) ?? []).flatMap((run) => run.values) }));
  });
}

// Unrelated benchmarks would not share an axis well, so each gets its own chart where it has several series.
function runsCard(set, all) {
  const series = all.filter((row) => row.values.length).sort((a, b) => b.decides - a.decides);
  const benchmarks = distinct(series, (row) => row.benchmark).length;
  const apart = benchmarks > 1 && distinct(series, (row) => `${row.side} ${row.config}`).length > 1;
  const units = (row) =>
    distinct(
      series.filter(({ metric }) => metric === row.metric),
      ({ unit }) => unit,
    ).length;
  const mixed = new Set([...groupBy(series, (row) => row.metric).values()].filter(([row]) => units(row) > 1).flat());
  const groups = groupBy(series, (row) =>
    [apart && row.benchmark, row.metric, mixed.has(row) && row.unit].filter(Boolean).join(", "),
  );
  return figureOfChoice(
    { id: set.id("runs"), title: "Runs", about: "Every run is a dot." },
    "Series",
    [...groups.keys()],
    (choice) => {
      const rows = groups.get(choice);
      const nameOf = namer(rows);
      const sides = distinct(rows, (row) => row.side);
      const bySide = (row) => [rows.length > sides.length && nameOf(row), row.side].filter(Boolean).join(" · ");
      const strips = [...groupBy(rows, nameOf).values()]
        .flat()
        .slice(0, MOST_STRIPS)
        .map((row, i) => ({
          ...row,
          name: row.side ? bySide(row) : nameOf(row),
          series: row.side ? sides.indexOf(row.side) : i,
        }));
      const dropped = sum(rows, (row) => row.count - row.values.length);
      return {
        rows: rows.flatMap(({ side, benchmark, config, metric, unit, values }) =>
          values.map((value) => ({ ...(side && { side }), benchmark, config, metric, unit, value })),
        ),
        remark: [
          dropped > 0 && `To keep the page small, ${count(dropped)} runs are left out, evenly.`,
          rows.length > MOST_STRIPS && `These are the first ${MOST_STRIPS} of ${rows.length} series.`,
        ],
        draw: (width) => dotChart(width, strips, { title: rows[0].metric, unit: rows[0].unit }),
      };
    },
  );
}

function matrixChart(width, cells) {
  const chart = newChart(width);
  const [benchmarks, configs] = ["benchmark", "config"].map((key) => distinct(cells, (cell) => cell[key]));
  const left = labelRoom(benchmarks, width, 0.28);
  const pitch = Math.min((width - left) / configs.length, 220);
  const middle = (config) => left + (configs.indexOf(config) + 0.5) * pitch;
  const top = (benchmark) => 22 + benchmarks.indexOf(benchmark) * CELL_HEIGHT;
  for (const config of configs)
    chart.append(
      svg(
        "g",
        { "font-weight": "bold" },
        tip(config),
        label(middle(config), 9, fitted(config ?? "", pitch * 0.88), "middle"),
      ),
    );
  for (const benchmark of benchmarks) chart.append(rowLabel(left, top(benchmark) + CELL_HEIGHT / 2, benchmark));
  for (const { benchmark, config, median, unit, change: share, verdict, failed } of cells) {
    const [x, y] = [middle(config), top(benchmark)];
    const lines = [
      median === null && failed ? "failed" : amount(median, unit),
      [Number.isFinite(share) && change(share), verdict].filter(Boolean).join(" "),
    ].filter(Boolean);
    const fill = { slower: "var(--t3)", faster: "var(--t0)" }[verdict] ?? "var(--band)";
    chart.append(
      svg(
        "g",
        null,
        tip(lines.join(", ")),
        svg("rect", {
          x: x - pitch / 2 + 1,
          y: y + 1,
          width: Math.max(pitch - 2, 1),
          height: CELL_HEIGHT - 2,
          rx: 3,
          fill,
        }),
        lines.map((text, i) =>
          label(x, y + CELL_HEIGHT / 2 + (i - (lines.length - 1) / 2) * 15, fitted(text, pitch - 4), "middle"),
        ),
      ),
    );
  }
  return endChart(chart, 22 + benchmarks.length * CELL_HEIGHT);
}

function configurationsCard(set, all) {
  const series = all.filter((row) => row.side !== "baseline");
  if (distinct(series, (row) => row.config).length < 2) return null;
  const judged = new Map(set.table("comparison").map((row) => [seriesKey(row), row]));
  const about = "The median of each benchmark in each configuration, and its change from its baseline.";
  return figureOfChoice(
    { id: set.id("configurations"), title: "Configurations", about },
    "Metric",
    metricsOf(series),
    (metric) => {
      const rows = series
        .filter((row) => row.metric === metric)
        .map(({ benchmark, config, unit, median, failed }) => {
          const row = judged.get(seriesKey({ benchmark, config, metric }));
          return {
            benchmark,
            config,
            metric,
            unit,
            median,
            failed,
            change: row?.change,
            verdict: row && verdictText(row),
          };
        });
      const shown = new Set(distinct(rows, (row) => row.benchmark).slice(0, MOST_CHANGES));
      const cells = rows.filter((row) => shown.has(row.benchmark));
      return {
        rows,
        remark: cells.length < rows.length && `These are the first ${MOST_CHANGES} benchmarks.`,
        draw: (width) => matrixChart(width, cells),
      };
    },
  );
}

function historyCard(set) {
  const all = set.table("history");
  const nameOf = namer(all);
  const steps = groupBy(set.table("steps"), seriesKey);
  const stepped = all.toSorted((a, b) => steps.has(seriesKey(b)) - steps.has(seriesKey(a)));
  const groups = groupBy(stepped, (row) => `${nameOf(row)}, ${row.metric}`);
  const about = "The median in each result file. A dashed line marks a step.";
  return figureOfChoice({ id: set.id("history"), title: "History", about }, "Series", [...groups.keys()], (choice) => {
    const rows = groups.get(choice);
    const points = rows.map((row, x) => ({ x, y: row.median, text: `${row.path}: ${amount(row.median, row.unit)}` }));
    const rules = (steps.get(seriesKey(rows[0])) ?? [])
      .map((step) => rows.findIndex((row) => row.path === step.path) - 0.5)
      .filter((x) => x > 0);
    const across = { title: "Result file, oldest first", names: rows.map((row) => fitted(baseName(row.path), 130)) };
    return {
      rows,
      remark: leftOutRemark(all, "history"),
      draw: (width) =>
        plotChart(
          width,
          [{ name: choice, points }],
          across,
          { title: `Median ${rows[0].metric}`, unit: rows[0].unit },
          rules,
        ),
    };
  });
}

function resultTables(set, series) {
  const figureColumn = (title, name) => column(title, name, (value, row) => amount(value, row.unit));
  const names = [
    textColumn("Benchmark", "benchmark"),
    textColumn("Configuration", "config"),
    textColumn("Metric", "metric"),
  ];
  const causes = set.table("causes");
  const explained = distinct(causes, seriesKey).length > 1;
  return [
    tableCard(
      {
        id: set.id("causes"),
        title: "Causes",
        about: "Where the change comes from, by own cost per run.",
        remark: leftOutRemark(causes, "causes"),
      },
      [
        textColumn("Name", "name"),
        figureColumn("Difference", "difference"),
        figureColumn("From", "low"),
        figureColumn("To", "high"),
        textColumn("Significant", (row) => (row.significant ? "yes" : row.p_value === null ? "not tested" : "no")),
        figureColumn("Baseline", "baseline"),
        figureColumn("Candidate", "candidate"),
        textColumn("Module", "module"),
        ...(explained ? names : []),
      ],
      causes,
    ),
    tableCard(
      { id: set.id("steps"), title: "Steps" },
      [
        ...names,
        textColumn("First after it", "path"),
        figureColumn("Before", "before"),
        figureColumn("After", "after"),
        column("Change", "change", change),
        textColumn("Verdict", "verdict"),
      ],
      set.table("steps"),
    ),
    tableCard(
      { id: set.id("means"), title: "Geometric means", about: "Over all benchmarks that have a ratio." },
      [
        textColumn("Configuration", "config"),
        textColumn("Baseline", "baseline_config"),
        column("Benchmarks", "benchmarks"),
        column("Left out", "left_out"),
        ...[
          ["Change", "ratio"],
          ["From", "low"],
          ["To", "high"],
        ].map(([title, name]) => column(title, (row) => row[name] && row[name] - 1, change)),
      ],
      set.table("geometric_means").filter((row) => row.benchmarks > 1),
    ),
    tableCard(
      { id: set.id("benchmarks"), title: "Benchmarks", remark: leftOutRemark(set.table("benchmarks"), "benchmarks") },
      [
        ...names,
        textColumn("Side", "side"),
        column("Runs", "count"),
        figureColumn("Median", "median"),
        figureColumn("Mean", "mean"),
        figureColumn("Std. dev.", "stddev"),
        figureColumn("Min", "min"),
        figureColumn("Max", "max"),
        column("Failed", (row) => row.failed || null),
        textColumn("Error", "error"),
      ],
      series.map((row) =>
        Object.fromEntries(Object.entries(row).filter(([name, value]) => name !== "values" && value !== undefined)),
      ),
    ),
  ];
}

export function resultCards(set, report) {
  const series = seriesOf(report.compared ? report.sources : [set]);
  return [
    changesCard(set),
    differenceCard(set),
    runsCard(set, series),
    configurationsCard(set, series),
    historyCard(set),
    resultTables(set, series),
  ];
}
