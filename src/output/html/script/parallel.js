// Parallel programs: who waits for whom, the critical path, and who talks to whom.
import { barChart } from "./bars.js";
import { groupBy, sum } from "./data.js";
import { facts } from "./dom.js";
import { figure, figureOfChoice } from "./figure.js";
import { heatChart, readGrid } from "./heatmap.js";
import { readLanes } from "./lanes.js";
import { column, leftOutRemark, tableCard, textColumn } from "./table.js";
import { timeLine } from "./timeline.js";
import { bytes, percent, time } from "./units.js";

const MOST_REGIONS = 6;
const MOST_BARS = 12;

export function efficiencyFacts(source) {
  const [row] = source.table("efficiency");
  return (
    row &&
    facts([
      ["Parallel efficiency", percent(row.parallel)],
      ["Load balance", percent(row.load_balance)],
      ["Communication", percent(row.communication)],
      ["In MPI", row.in_mpi && percent(row.in_mpi / row.total)],
      ["Waiting", `${time(row.waiting)} (${percent(row.waiting / row.total)})`],
    ])
  );
}

const rankRange = (first, grid) =>
  grid.together > 1
    ? `${grid.noun}s ${first}–${Math.min(first + grid.together, grid.ranks) - 1}`
    : `${grid.noun} ${first}`;

// A sheet of the grid is a region and a kind of wait.
function waitsCard(source) {
  const { waits, waits_by_track } = source.grids ?? {};
  if (!waits && !waits_by_track) return null;
  const noun = waits ? "rank" : "track";
  const grid = readGrid(waits ?? waits_by_track, noun);
  const waited = (cells) => sum(cells, (cell) => cell.first);
  const regions = [...groupBy(grid.cells, (cell) => cell.sheet)]
    .sort((a, b) => waited(b[1]) - waited(a[1]))
    .map(([name]) => name);
  const series = regions.length > MOST_REGIONS ? [...regions.slice(0, MOST_REGIONS - 1), "others"] : regions;
  const ranks = groupBy(grid.cells, (cell) => cell.y);
  const bars = Array.from({ length: Math.ceil(grid.ranks / grid.together) }, (_, row) => {
    const bySeries = groupBy(ranks.get(row * grid.together) ?? [], (cell) =>
      Math.min(regions.indexOf(cell.sheet), series.length - 1),
    );
    return {
      name: rankRange(row * grid.together, grid),
      values: series.map((_name, index) => waited(bySeries.get(index) ?? [])),
    };
  });
  return figure({
    id: source.id("waits"),
    title: `Waits by ${noun} and region`,
    about: `Time spent waiting for another rank or thread${series.length === 1 ? `, all in ${series[0]}` : ""}.`,
    remark: () => grid.remark,
    rows: () =>
      grid.cells.map((cell) => ({
        [noun]: cell.y,
        [`${noun}s`]: grid.together,
        region: cell.sheet,
        duration_ns: cell.first,
        count: cell.second,
      })),
    draw: (width) => barChart(width, bars, series, { title: "Waiting time", unit: "ns" }),
  });
}

function criticalCards(source) {
  const lanes = readLanes(source, ["critical"]);
  for (const run of lanes.flatMap((lane) => lane.rows.flat()))
    Object.assign(run, { fill: "var(--c0)", unlabelled: true });
  const rows = source.table("critical_profile");
  const bars = rows
    .slice(0, MOST_BARS)
    .map((row) => ({ name: row.name ?? "(outside regions)", values: [row.duration - row.imbalance, row.imbalance] }));
  return [
    timeLine(
      {
        id: source.id("critical"),
        title: "Critical path",
        about: "The chain of work that set the run time, as it passes from rank to rank.",
      },
      lanes,
    )?.element,
    rows.length > 0 &&
      figure({
        id: source.id("critical-regions"),
        title: "Regions on the critical path",
        half: Boolean(source.grids.messages),
        rows: () => rows,
        about: "Imbalance is what sharing the work evenly could save.",
        remark: () => rows.length > MOST_BARS && `These are the ${MOST_BARS} longest.`,
        draw: (width) =>
          barChart(width, bars, ["up to the mean rank's", "imbalance"], { title: "Own time on the path", unit: "ns" }),
      }),
  ];
}

function matrixCard(source) {
  if (!source.grids?.messages) return null;
  const grid = readGrid(source.grids.messages);
  const rows = grid.cells.map((cell) => ({
    sender: cell.y,
    receiver: cell.x * grid.together,
    ranks: grid.together,
    bytes: cell.first,
    count: cell.second,
  }));
  const axis = (title) => ({ high: grid.ranks, step: grid.together, title });
  const options = {
    id: source.id("matrix"),
    title: "Communication matrix",
    half: source.table("critical_profile").length > 0,
    about: "Point-to-point messages.",
  };
  return figureOfChoice(options, "Show", ["Bytes", "Messages"], (shown) => {
    const cells = rows.map((row) => ({
      x: row.receiver,
      y: row.sender,
      value: shown === "Bytes" ? row.bytes : row.count,
      text: `${rankRange(row.sender, grid)} to ${rankRange(row.receiver, grid)}`,
    }));
    return {
      rows,
      remark: grid.remark,
      draw: (width) =>
        heatChart(width, cells, axis("Receiving rank"), axis("Sending rank"), shown === "Bytes" ? "bytes" : ""),
    };
  });
}

export const parallelCards = (source) => [
  waitsCard(source),
  criticalCards(source),
  matrixCard(source),
  tableCard(
    {
      id: source.id("imbalance"),
      title: "Imbalance",
      firstRows: 8,
      about: "How unevenly the ranks share each region's own time.",
      remark: leftOutRemark(source.table("imbalance"), "imbalance"),
    },
    [
      textColumn("Region", "name"),
      column("Least", "least", time),
      column("Mean", "mean", time),
      column("Most", "most", time),
      column("Above the mean", "excess", time),
      textColumn("Most on", "most_name"),
    ],
    source.table("imbalance"),
  ),
  tableCard(
    { id: source.id("files"), title: "Files", remark: leftOutRemark(source.table("file_totals"), "file_totals") },
    [
      textColumn("File", "file"),
      textColumn("Interface", "interface"),
      column("Time", "duration", time),
      column("Read", "bytes_read", bytes),
      column("Written", "bytes_written", bytes),
      column("Reads", "reads"),
      column("Writes", "writes"),
    ],
    source.table("file_totals"),
  ),
];
