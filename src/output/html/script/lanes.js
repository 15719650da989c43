// Draws lanes of runs between two times. A run is one span, or several short ones that the library merged.
import { fitted, label, line, rowLabel } from "./axes.js";
import { RANKED_TINTS, tint } from "./colors.js";
import { groupBy, records, sum } from "./data.js";
import { svg } from "./dom.js";
import { count, time } from "./units.js";

const LANE_GAP = 5;

/** Decodes a source's lanes of some kinds. Each gets `rows` of runs, one row for each depth. */
export function readLanes(source, kinds) {
  return (source.lanes ?? [])
    .filter((lane) => kinds.includes(lane.kind))
    .map((lane) => {
      const rows = [];
      let start = 0;
      records(lane.runs, 6, (depth, step, length, id, merged, idle) => {
        start += step;
        (rows[depth] ??= []).push({
          start,
          end: start + length,
          name: source.functions[id][0],

          merged,
          busy: length - idle,
        });
      });
      const title = [lane.track, lane.name].filter(Boolean).join(" · ") || "unknown";
      return { ...lane, title, rows: Array.from(rows, (row) => row ?? []) };
    });
}

/** Colours the runs that have no colour. The names with the most time get one each, and are returned with it. */
export function paintLanes(lanes) {
  const runs = lanes.flatMap((lane) => lane.rows.flat()).filter((run) => !run.fill);
  const nested = lanes.some((lane) => lane.rows.length > 1);
  const weighed = [...groupBy(runs, (run) => run.name)].map(([name, own]) => ({
    name,
    own,
    weight: sum(own, (run) => run.busy + run.merged),
  }));
  weighed.sort((a, b) => b.weight - a.weight);
  const fillOf = ({ name }, place) => (nested ? tint(name) : (RANKED_TINTS[place] ?? "var(--t6)"));
  weighed.forEach((each, place) => {
    const fill = fillOf(each, place);
    for (const run of each.own) run.fill = fill;
  });
  const key = weighed
    .slice(0, RANKED_TINTS.length + 1)
    .map((each, place) => [place < RANKED_TINTS.length ? each.name : "others", fillOf(each, place)]);
  if (key.length <= RANKED_TINTS.length) key.sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }));
  return nested ? [] : key;
}

export function describeRun(lane, run) {
  const noun = lane.kind === "samples" ? "samples" : "spans";
  const what = run.merged > 1 ? `${count(run.merged)} ${noun}, such as ${run.name}` : run.name;
  return `${lane.title}: ${what}${run.busy ? `, ${time(run.busy)}` : ""} at ${time(run.start)}`;
}

// Runs within a pixel of the last one drawn are skipped, so the cost of a row is bounded by its width.
function drawRow(runs, view, y, height, paths, labels) {
  let reached = -Infinity;
  for (const run of runs) {
    if (run.start > view.to) break;
    const left = Math.max(view.x(run.start), view.left);
    const right = Math.min(Math.max(view.x(run.end), left + 1), view.right);
    if (run.end < view.from || right < reached + 0.5) continue;
    const from = Math.max(left, reached);
    const width = right - from - (right - from > 4 && run.merged === 1 ? 0.5 : 0);
    const fullness = run.merged > 1 && run.busy ? Math.min(Math.max(run.busy / (run.end - run.start), 0.2), 1) : 1;
    const tall = (height - 1) * fullness;
    const fill = !view.wanted ? run.fill : run.name.toLowerCase().includes(view.wanted) ? "var(--c1)" : "var(--band)";
    if (!paths.has(fill)) paths.set(fill, []);
    paths
      .get(fill)
      .push(`M${from.toFixed(1)} ${y + height - 1}h${width.toFixed(1)}v${(-tall).toFixed(1)}h${(-width).toFixed(1)}z`);
    if (width > 34 && height >= 14 && !run.unlabelled)
      labels.push(label(from + 4, y + height / 2 - 0.5, fitted(run.name, width - 8)));
    reached = right;
  }
}

// Samples of one function that follow each other within a pixel or two are one bar, which has room for the name.
function joinSamples(runs, view) {
  const slack = (2 * (view.to - view.from)) / (view.right - view.left);
  const joined = [];
  for (const run of runs) {
    const last = joined.at(-1);
    if (last?.name !== run.name || run.start - last.end > slack) joined.push({ ...run });
    else
      Object.assign(last, {
        end: Math.max(last.end, run.end),
        busy: last.busy + run.busy,
        merged: last.merged + run.merged,
      });
  }
  return joined;
}

/**
 * Gives each lane its `top` and `rowHeight`, and returns the drawing and its bottom. `view` has the times `from` and
 * `to`, their pixels `left` and `right`, the scale `x`, and the text that is `wanted`.
 */
export function drawLanes(lanes, view, top) {
  const rowCount = lanes.reduce((total, lane) => total + lane.rows.length, 0);
  const paths = new Map();
  const [under, over] = [[], []];
  let y = top;
  for (const lane of lanes) {
    if (lane.heading) {
      over.push(svg("g", { "font-weight": "bold" }, label(0, y + 14, fitted(lane.heading, view.right * 0.9))));
      y += 26;
    }
    y += lane.headroom ?? 0;
    lane.top = y;
    lane.rowHeight = Math.max(
      rowCount > 160 ? 4 : rowCount > 48 ? 8 : rowCount > 8 ? 17 : 26,
      Math.ceil(12 / lane.rows.length),
    );
    over.push(rowLabel(view.left, y + Math.max(lane.rowHeight, 12) / 2, lane.title));
    for (const runs of lane.rows) {
      drawRow(lane.kind === "samples" ? joinSamples(runs, view) : runs, view, y, lane.rowHeight, paths, over);
      y += lane.rowHeight;
    }
    under.push(line(view.left, y + 1.5, view.right, y + 1.5));
    over.push(lane.overlay?.(view, lane.top, y));
    y += LANE_GAP;
  }
  const shapes = [...paths].map(([fill, parts]) => svg("path", { d: parts.join(""), fill }));
  return { picture: svg("g", null, under, shapes, over), bottom: y };
}

/** The lane and the run at a height and within `slack` of a time. */
export function runAt(lanes, y, at, slack) {
  const lane = lanes.findLast((each) => each.top <= y);
  const runs = lane?.rows[Math.floor((y - lane.top) / lane.rowHeight)] ?? [];
  const near = (margin) => runs.find((run) => run.start - margin <= at && at <= run.end + margin);
  return { lane, run: near(0) ?? near(slack) };
}
