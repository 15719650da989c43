// Samples and regions: the flame graph, and the functions with their callers and callees.
import { barChart } from "./bars.js";
import { RANKED_TINTS, tint } from "./colors.js";
import { distinct, records } from "./data.js";
import { button, facts, html, menu, searchBox } from "./dom.js";
import { card, figureOfChoice, saveButton } from "./figure.js";
import { flameGraph, linkBoxes } from "./flame.js";
import { saveRows } from "./save.js";
import { column, dataTable, leftOutRemark, shareColumn, tableCard, textColumn } from "./table.js";
import { amount, count, counted, percent, time } from "./units.js";

/** A module needs a box with this share to get a colour. */
const LEAST_COLOURED = 0.005;

// The costliest modules get a colour each. With one module, or none, colour only tells neighbours apart.
function paintByModule(boxes) {
  const visible = boxes.filter((box) => box.total >= LEAST_COLOURED * boxes[0].total);
  const modules = distinct(visible, (box) => box.module).filter(Boolean);
  if (modules.length < 2) return { fillOf: (box) => tint(box.name) };
  const key = modules.slice(0, RANKED_TINTS.length).map((name, i) => [name, RANKED_TINTS[i]]);
  const fills = new Map(key);
  if (boxes.some((box) => box.module && !fills.has(box.module))) key.push(["other modules", "var(--t6)"]);
  return { key, fillOf: (box) => fills.get(box.module) ?? "var(--t6)" };
}

function flameModel(source, profile, metric, view, inverted) {
  const read = (graph) =>
    records(graph.boxes, 4, (parent, id, total, self) => {
      const [name, module] = source.functions[id];
      return { parent, name, module, total, self };
    });
  const graph = inverted ? view.inverted : view.upright;
  const root = linkBoxes(read(graph)) ?? { total: 0, depth: 0, children: [] };
  root.name = `${view.track ?? "all"}: ${amount(root.total, metric.unit)}`;
  const cost = (value) => `${amount(value, metric.unit)} (${percent(value / root.total)})`;
  const own = (box) => (inverted ? "" : `, self ${cost(box.self)}`);
  const paint = paintByModule(read(profile.all.upright));
  return {
    root,
    subject: [metric.metric, view.track, inverted && "inverted"].filter(Boolean).join(", "),
    remark: graph.heaviest_left_out
      ? `To keep the page small, boxes of up to ${cost(graph.heaviest_left_out)} are left out. Their cost still counts in the boxes above them.`
      : "",
    describe: (box) =>
      box.parent ? `${cost(box.total)}${own(box)}: ${box.name}${box.module ? ` in ${box.module}` : ""}` : box.name,
    figures: (box) => ({ unit: metric.unit, self: inverted ? null : box.self, total: box.total }),
    paint: () => paint,
  };
}

function flameCard(source, profile, metric) {
  const views = [profile.all, ...profile.tracks];
  let [view, inverted] = [profile.all, false];
  const update = () => graph.show(flameModel(source, profile, metric, view, inverted));
  const invert = button(
    "Inverted",
    () => {
      invert.setAttribute("aria-pressed", (inverted = !inverted));
      update();
    },
    { "aria-pressed": false },
  );
  const threads = menu(
    "Thread",
    views.map((each) => each.track ?? "All"),
    (index) => {
      view = views[index];
      update();
    },
  );
  const some =
    metric.tracks > Math.max(profile.tracks.length, 1)
      ? ` The menu has the ${profile.tracks.length} busiest of ${count(metric.tracks)} threads; --track picks others.`
      : "";
  const about = `A box is as wide as its share of ${metric.metric}, and what it calls is below it. Click one to zoom in.${some}`;
  const graph = flameGraph({ id: source.id("flame"), title: "Flame graph", about, controls: [threads, invert] });
  update();
  return graph.element;
}

function neighbours(source, profile, metric, row, pick) {
  const named = (id) => ({ name: source.functions[id][0], module: source.functions[id][1] });
  const calls = records(profile.calls, 3, (caller, callee, total) => ({
    caller: named(caller),
    callee: named(callee),
    total,
  }));
  const side = (title, own, other) => {
    const rows = calls
      .filter((call) => call[own].name === row.name && call[own].module === row.module)
      .map((call) => ({ ...call[other], total: call.total }));
    const columns = [
      textColumn("Name", "name", pick),
      column("Total", "total", (value) => amount(value, metric.unit)),
      shareColumn("Share", (call) => call.total / row.total),
    ];
    return html("div", { class: title.toLowerCase() }, html("h4", null, title), dataTable(columns, rows, 6));
  };
  const dropped = profile.heaviest_call_left_out;
  return [
    html("h4", null, `${row.name}: total ${amount(row.total, metric.unit)}, self ${amount(row.self, metric.unit)}`),
    html("div", { class: "pair" }, side("Callers", "callee", "caller"), side("Callees", "caller", "callee")),
    html("p", { class: "remark" }, dropped ? `Calls of up to ${amount(dropped, metric.unit)} are left out.` : ""),
  ];
}

function functionsCard(source, profile, metric) {
  const rows = source.table("profile").filter((row) => row.metric === metric.metric);
  const sampled = metric.table === "samples";
  const title = sampled ? "Functions" : "Regions";
  const chosen = html("div", { class: "chosen", tabindex: -1 });
  const choose = (wanted) => {
    const row = rows.find(({ name, module }) => name === wanted.name && module === wanted.module) ?? wanted;
    chosen.replaceChildren(...neighbours(source, profile, metric, row, pick));
  };
  const pick = (row) => {
    choose(row);
    chosen.focus();
  };
  const cost = (value) => amount(value, metric.unit);
  const table = dataTable(
    [
      textColumn("Name", "name", pick),
      column("Self", "self", cost),
      shareColumn("Self %", (row) => row.self / metric.total),
      column("Total", "total", cost),
      shareColumn("Total %", (row) => row.total / metric.total),
      column(sampled ? "Samples" : "Calls", "count"),
      textColumn("Module", "module"),
    ],
    rows,
    12,
  );
  if (rows.length) choose(rows[0]);
  const about = "Self is its own cost; total adds what it calls. Pick one to see its callers and callees below.";
  return card(
    { id: source.id("functions"), title, about, actions: saveButton("CSV", title, () => saveRows(title, rows)) },
    html("div", { class: "controls" }, searchBox(`Search ${title.toLowerCase()}`, table.search)),
    table,
    html("p", { class: "remark" }, leftOutRemark(source.table("profile"), "profile")),
    chosen,
  );
}

const offCpuCard = (source) =>
  tableCard(
    {
      id: source.id("off-cpu"),
      title: "Off the CPU",
      about: "Where threads blocked.",
      remark: leftOutRemark(source.table("off_cpu"), "off_cpu"),
    },
    [
      textColumn("Name", "name"),
      textColumn("Called from", "caller"),
      column("Time", "duration", time),
      column("Count", "count"),
    ],
    source.table("off_cpu"),
  );

export function profileFacts(source) {
  const metric = source.table("summary")[source.metric ?? 0];
  const others = source.table("summary").filter((each) => each.metric !== metric.metric);
  return (
    metric &&
    facts([
      ["Program", metric.program],
      [metric.table === "samples" ? metric.metric : "Time in regions", amount(metric.total, metric.unit)],
      [metric.table === "samples" ? "Samples" : "Calls", count(metric.count)],
      ["Also recorded", others.map((each) => each.metric).join(", ")],
      ["Duration", time(metric.duration)],
      ["Ranks", metric.ranks && count(metric.ranks)],
      ["Threads", metric.tracks !== metric.ranks && count(metric.tracks)],
    ])
  );
}

/** `refresh` builds the page anew, after another metric was chosen. */
export function profileCards(source, refresh) {
  const metrics = source.table("summary");
  const index = source.metric ?? 0;
  const [metric, profile] = [metrics[index], source.profiles?.[index]];
  if (!profile) return [];
  const choice = menu(
    "Metric",
    metrics.map((each) => each.metric),
    (chosen) => {
      source.metric = chosen;
      refresh(source.id("metric"));
    },
  );
  if (choice) Object.assign(choice.lastChild, { selectedIndex: index, id: source.id("metric") });
  const flame = flameCard(source, profile, metric);
  if (choice) flame.querySelector(".controls").prepend(choice);
  return [flame, functionsCard(source, profile, metric), offCpuCard(source)];
}

/** For the recordings of an MPI job's processes, pooled. */
export function rankCards(set) {
  const [totals, functions] = [set.table("rank_totals"), set.table("rank_profile")];
  const cost = (value, row) => amount(value, row.unit);
  return [
    figureOfChoice(
      { id: set.id("ranks"), title: "Cost by rank", about: "Ranks spin in MPI while they wait." },
      "Metric",
      distinct(totals, (row) => row.metric),
      (metric) => {
        const rows = totals.filter((row) => row.metric === metric);
        const bars = rows.map((row) => ({ name: `rank ${row.rank}`, values: [row.busy, row.total - row.busy] }));
        return {
          rows,
          remark: totals.leftOut ? `The page has no room for ${counted(totals.leftOut, "more rank")}.` : "",
          draw: (width) => barChart(width, bars, ["outside MPI", "in MPI"], { title: metric, unit: rows[0].unit }),
        };
      },
    ),
    tableCard(
      { id: set.id("functions"), title: "Functions of all ranks", remark: leftOutRemark(functions, "rank_profile") },
      [
        textColumn("Name", "name"),
        column("Self", "self", cost),
        column("Total", "total", cost),
        column("Least", "least", cost),
        column("Most", "most", cost),
        column("On rank", "most_rank"),
        textColumn("Module", "module"),
      ],
      functions,
    ),
  ];
}
