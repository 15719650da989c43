// Darshan logs.
import { barChart } from "./bars.js";
import { distinct, groupBy, most } from "./data.js";
import { facts } from "./dom.js";
import { figure, figureOfChoice } from "./figure.js";
import { heatChart, readGrid } from "./heatmap.js";
import { column, leftOutRemark, shareColumn, tableCard, textColumn } from "./table.js";
import { amount, bytes, count, percent, time } from "./units.js";

const TRAFFIC_COLUMNS = [
  column("Read", "bytes_read", bytes),
  column("Written", "bytes_written", bytes),
  column("Reads", "reads"),
  column("Writes", "writes"),
  column("Read time", "read_time", time),
  column("Write time", "write_time", time),
  column("Metadata", "metadata_time", time),
];

export function ioFacts(source) {
  const [job] = source.table("io_overview");
  const layer = source.table("io_summary").find((row) => row.module === job.module);
  return (
    job &&
    facts([
      ["Program", job.program],
      ["Job", String(job.jobid ?? "")],
      ["Ranks", count(job.nprocs)],
      ["Run time", time(job.run_time)],
      ["Time in I/O", job.io_time !== null && `${time(job.io_time)} (${percent(job.io_share)})`],
      [`Moved by ${job.module}`, layer && bytes(layer.total_bytes)],
    ])
  );
}

// A sheet of the grid is named by its layer and the width of its bins.
function heatmapCards(source) {
  if (!source.grids?.traffic) return [];
  const grid = readGrid(source.grids.traffic);
  return grid.sheets.map((sheet, index) => {
    const [layer, step] = [sheet.slice(0, sheet.lastIndexOf(" ")), Number(sheet.slice(sheet.lastIndexOf(" ")))];
    const rows = grid.cells
      .filter((cell) => cell.sheet === sheet)
      .map((cell) => ({
        rank: cell.y,
        ranks: grid.together,
        start_ns: cell.x * step,
        duration_ns: step,
        bytes_read: cell.first,
        bytes_written: cell.second,
      }));
    const ways = {
      "Read and written": (row) => row.bytes_read + row.bytes_written,
      Read: (row) => row.bytes_read,
      Written: (row) => row.bytes_written,
    };
    const high = Math.max(
      most(rows, (row) => row.start_ns + step),
      source.table("io_overview")[0]?.run_time ?? 0,
    );
    const options = {
      id: source.id(index ? `heatmap${index}` : "heatmap"),
      title: `${layer} heatmap`,
      about: `Bytes by rank, in bins of ${time(step)}.`,
    };
    return figureOfChoice(options, "Bytes", Object.keys(ways), (way) => ({
      rows,
      remark: grid.remark,
      draw: (width) =>
        heatChart(
          width,
          rows.map((row) => ({
            x: row.start_ns,
            y: row.rank,
            value: ways[way](row),
            text: `rank ${row.rank} at ${time(row.start_ns)}`,
          })),
          { high, step, unit: "ns", title: "Time from the job's start" },
          { high: grid.ranks, step: grid.together, title: "Rank" },
          "bytes",
        ),
    }));
  });
}

function costCard(source) {
  const rows = source.table("io_costs");
  const parts = { read: "read_time", write: "write_time", metadata: "metadata_time" };
  if (rows.some((row) => row.wait_time)) parts.wait = "wait_time";
  const bars = rows.map((row) => ({ name: row.module, values: Object.values(parts).map((name) => row[name]) }));
  return (
    rows.length > 0 &&
    figure({
      id: source.id("costs"),
      title: "Cost per layer",
      about: "Layers call each other, so their times overlap.",
      rows: () => rows,
      draw: (width) => barChart(width, bars, Object.keys(parts), { title: "Time, summed over the ranks", unit: "ns" }),
    })
  );
}

/** Bars for the rows of one layer at a time, the costliest layer first. */
function layerCard(source, table, options, barOf, series, title) {
  const all = source.table(table);
  const lead = source.table("io_overview")[0]?.module;
  const layers = distinct(all, (row) => row.module).sort((a, b) => (b === lead) - (a === lead));
  return figureOfChoice({ half: true, ...options }, "Layer", layers, (layer) => {
    const rows = all.filter((row) => row.module === layer && row.count !== null);
    return { rows, draw: (width) => barChart(width, rows.map(barOf), series, { title }) };
  });
}

export function ioCards(source) {
  const files = source.table("io_files");
  const byTime = (row) => row.read_time + row.write_time + row.metadata_time;
  return [
    heatmapCards(source),
    costCard(source),
    layerCard(
      source,
      "io_operations",
      { id: source.id("operations"), title: "Operations" },
      (row) => ({ name: row.operation, values: [row.count] }),
      ["calls"],
      "Calls",
    ),
    layerCard(
      source,
      "io_sizes",
      { id: source.id("sizes"), title: "Request sizes" },
      (row) => ({ name: `${row.bin} bytes`, values: [row.reads, row.writes] }),
      ["reads", "writes"],
      "Requests",
    ),
    tableCard(
      { id: source.id("file-systems"), title: "File systems" },
      [
        textColumn("Mount", (row) => row.mount ?? "(none)"),
        textColumn("Type", "fs_type"),
        textColumn("Layer", "module"),
        column("Files", "files"),
        ...TRAFFIC_COLUMNS,
      ],
      source.table("io_file_systems"),
    ),
    tableCard(
      {
        id: source.id("files"),
        title: "Top files",
        about: "The costliest files of each layer. “perfloom table io_files” has all.",
      },
      [
        textColumn("File", "name"),
        textColumn("Layer", "module"),
        shareColumn("Of layer", "share"),
        column("Ranks", "ranks"),
        ...TRAFFIC_COLUMNS,
      ],
      files.toSorted((a, b) => byTime(b) - byTime(a)),
    ),
  ];
}

/** What pools several logs, or a log and the profiles of its run. */
export function pooledIoCards(set, sources) {
  const [combined, functions] = [set.table("io_combined"), set.table("io_functions")];
  const cost = (value, row) => amount(value, row.unit);
  const groups = groupBy(combined, (row) => row.by);
  const longest = most([...groups.values()], (rows) => rows.length);
  const remarkOn = (rows) =>
    combined.leftOut && rows?.length === longest
      ? `These are the ${count(longest)} with the most I/O time; “perfloom table io_combined” has any others.`
      : "";
  const group = (by, title) =>
    tableCard(
      { id: set.id(by), title, remark: remarkOn(groups.get(by)) },
      [
        textColumn("Name", "name"),
        textColumn("Layer", "module"),
        column("I/O time", "io_time", time),
        column("At stake", "at_stake", time),
        column("Warnings", "warnings"),
        textColumn("Main finding", "rule"),
        column("Logs", "logs"),
        ...TRAFFIC_COLUMNS.slice(0, 4),
      ],
      groups.get(by) ?? [],
    );
  return [
    tableCard(
      {
        id: set.id("io-functions"),
        title: "Functions during I/O",
        about: "What was running while each file was read or written.",
        remark: leftOutRemark(functions, "io_functions"),
      },
      [
        textColumn("File", "file"),
        textColumn("Function", "name"),
        column("Self", "self", cost),
        column("Total", "total", cost),
        shareColumn("Share", "share"),
        textColumn("Recording", (row) => sources.find(({ source }) => source === row.recording)?.name),
        textColumn("Module", "module"),
      ],
      functions.toSorted((a, b) => b.self - a.self),
    ),
    group("job", "Jobs"),
    group("user", "Users"),
    group("program", "Programs"),
    group("log", "Logs"),
    group("layer", "Layers"),
    group("file_system", "File systems"),
    group("file", "Top files"),
  ];
}
