// Draws tracks of spans between two times. A span may stand for several short ones that the library merged.
import { fitted, fittedName, label, line, rowLabel } from "./axes.js";
import { RANKED_TINTS, tint } from "./colors.js";
import { groupBy, records, sum } from "./data.js";
import { svg, tip } from "./dom.js";
import { count, time } from "./units.js";

const TRACK_GAP = 5;

/** Arrows that are closer than this many pixels would hide the spans. */
const CLOSEST_ARROWS = 16;
const [OF_SAMPLES, PLAIN, MARKERS, STOP, OWNER] = [1, 2, 4, 8, 16];
const CROSS = 2;

/** By `enum pfl_marker`, its path. */
const MARKER_PATHS = [
  (x, top, bottom) => `M${x} ${bottom}V${top}m-3 4l3-4l3 4`,
  (x, top, bottom) => `M${x} ${top}V${bottom}m-3-4l3 4l3-4`,
  (x, top) => `M${x - 4} ${top - 2}l8 8m0-8l-8 8`,
];

const markerSigns = (shape, places, top, bottom) =>
  svg("path", {
    d: places.map((x) => MARKER_PATHS[shape](x, top, bottom)).join(""),
    fill: "none",
    stroke: shape === CROSS ? "var(--alarm)" : "var(--faint)",
    "stroke-width": shape === CROSS ? 2 : 1,
  });

export const markerKey = (shape, x, y) => markerSigns(shape, [x], y - (shape === CROSS ? 2 : 7), y + 7);

function readTrack({ label: title, note: heading, flags, numbers }, names) {
  const [grain, tooDeep] = numbers;
  const look = flags & PLAIN ? { fill: "var(--c0)", unlabelled: true } : {};
  const rows = [];
  let start = 0;
  records(numbers.slice(2), 6, (depth, step, length, name, merged, idle) => {
    start += step;
    (rows[depth] ??= []).push({ start, end: start + length, name: names[name], merged, busy: length - idle, ...look });
  });
  const filled = rows.length ? Array.from(rows, (row) => row ?? []) : [[]];
  return { title, heading, grain, tooDeep, ofSamples: flags & OF_SAMPLES, markers: [], rows: filled };
}

/** Gives the `tracks`, each with its `markers` and one of `rows` of spans for each depth, and the `stops`. */
export function readTracks({ items, names, profiles }) {
  const [tracks, stops] = [[], []];
  for (const item of items) {
    if (item.flags === STOP) stops.push(item);
    else if (item.flags === OWNER)
      Object.assign(tracks.at(-1), { profile: profiles.get(item.numbers[0]), number: item.numbers[1] });
    else if (item.flags !== MARKERS) tracks.push(readTrack(item, names));
    else records(item.numbers, 3, (shape, name, at) => tracks.at(-1).markers.push({ shape, name: names[name], at }));
  }
  return { tracks, stops };
}

function drawMarkers(markers, view, top, bottom) {
  const within = markers.filter(({ at }) => at >= view.from && at <= view.to);
  return [...groupBy(within, ({ shape }) => shape)]
    .sort(([a], [b]) => a - b)
    .map(([shape, own]) => {
      const places = own.map(({ at }) => Number(view.x(at).toFixed(1))).sort((a, b) => a - b);
      const tooClose = shape !== CROSS && (places.at(-1) - places[0]) / (places.length - 1) < CLOSEST_ARROWS;
      return !tooClose && markerSigns(shape, places, top - 6, bottom);
    });
}

/** Colours the spans that have no colour. The names with the most time get one each, and are returned with it. */
export function paintTracks(tracks) {
  const spans = tracks.flatMap((track) => track.rows.flat()).filter((span) => !span.fill);
  const nested = tracks.some((track) => track.rows.length > 1);
  const weighed = [...groupBy(spans, (span) => span.name)].map(([name, own]) => ({
    name,
    own,
    weight: sum(own, (span) => span.busy + span.merged),
  }));
  weighed.sort((a, b) => b.weight - a.weight);
  const fillOf = ({ name }, place) => (nested ? tint(name) : (RANKED_TINTS[place] ?? "var(--t6)"));
  weighed.forEach((each, place) => {
    const fill = fillOf(each, place);
    for (const span of each.own) span.fill = fill;
  });
  const key = weighed
    .slice(0, RANKED_TINTS.length + 1)
    .map((each, place) => [place < RANKED_TINTS.length ? each.name : "others", fillOf(each, place)]);
  if (key.length <= RANKED_TINTS.length) key.sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }));
  return nested ? [] : key;
}

export function describeSpan(track, span) {
  const noun = track.ofSamples ? "samples" : "spans";
  const what = span.merged > 1 ? `${count(span.merged)} ${noun}, such as ${span.name}` : span.name;
  return `${track.title}: ${what}${span.busy ? `, ${time(span.busy)}` : ""} at ${time(span.start)}`;
}

// Spans within a pixel of the last one drawn are skipped, so the cost of a row is bounded by its width.
function drawRow(spans, kept, view, y, height, paths, labels) {
  let reached = -Infinity;
  for (const span of spans) {
    if (span.start > view.to) break;
    const left = Math.max(view.x(span.start), view.left);
    const right = Math.min(Math.max(view.x(span.end), left + 1), view.right);
    if (span.end < view.from || right < reached + 0.5) continue;
    const from = Math.max(left, reached);
    const width = right - from - (right - from > 4 && span.merged === 1 ? 0.5 : 0);
    const fullness = span.merged > 1 && span.busy ? Math.min(Math.max(span.busy / (span.end - span.start), 0.2), 1) : 1;
    const tall = (height - 1) * fullness;
    const own = !kept || kept.has(span.name) ? span.fill : "var(--band)";
    const fill = !view.wanted ? own : span.name.toLowerCase().includes(view.wanted) ? "var(--c1)" : "var(--band)";
    if (!paths.has(fill)) paths.set(fill, []);
    paths
      .get(fill)
      .push(`M${from.toFixed(1)} ${y + height - 1}h${width.toFixed(1)}v${(-tall).toFixed(1)}h${(-width).toFixed(1)}z`);
    if (width > 34 && height >= 14 && !span.unlabelled)
      labels.push(label(from + 4, y + height / 2 - 0.5, fittedName(span.name, width - 8)));
    reached = right;
  }
}

// Samples of one function that follow each other within a pixel or two are one bar, which has room for the name.
function joinSamples(spans, view) {
  const slack = (2 * (view.to - view.from)) / (view.right - view.left);
  const joined = [];
  for (const span of spans) {
    const last = joined.at(-1);
    if (last?.name !== span.name || span.start - last.end > slack) joined.push({ ...span });
    else
      Object.assign(last, {
        end: Math.max(last.end, span.end),
        busy: last.busy + span.busy,
        merged: last.merged + span.merged,
      });
  }
  return joined;
}

/**
 * Gives each track its `top` and `rowHeight`, and returns the drawing and its bottom. `view` is that of
 * timeline.js, with the text that is `wanted`.
 */
export function drawTracks(tracks, view, top) {
  const rowCount = tracks.reduce((total, track) => total + track.rows.length, 0);
  const paths = new Map();
  const [under, over] = [[], []];
  let y = top;
  for (const track of tracks) {
    if (track.heading) {
      over.push(svg("g", { "font-weight": "bold" }, label(0, y + 14, fitted(track.heading, view.right * 0.9))));
      y += 26;
    }
    if (view.isNarrow) {
      over.push(label(0, y + 7, fitted(track.title, view.right)));
      over.at(-1).append(tip(track.title));
      y += 16;
    }
    y += track.markers.length ? 8 : 0;
    track.top = y;
    track.rowHeight = Math.max(
      rowCount > 160 ? 4 : rowCount > 48 ? 8 : rowCount > 8 ? 17 : 26,
      Math.ceil(12 / track.rows.length),
    );
    if (!view.isNarrow) over.push(rowLabel(view.left, y + Math.max(track.rowHeight, 12) / 2, track.title));
    for (const spans of track.rows) {
      drawRow(track.ofSamples ? joinSamples(spans, view) : spans, track.kept, view, y, track.rowHeight, paths, over);
      y += track.rowHeight;
    }
    under.push(line(view.left, y + 1.5, view.right, y + 1.5));
    over.push(drawMarkers(track.markers, view, track.top, y));
    y += TRACK_GAP;
  }
  const shapes = [...paths].map(([fill, parts]) => svg("path", { d: parts.join(""), fill }));
  return { picture: svg("g", null, under, shapes, over), bottom: y };
}

/** The track and the span at a height and within `slack` of a time. */
export function spanAt(tracks, y, at, slack) {
  const track = tracks.findLast((each) => each.top <= y);
  const spans = track?.rows[Math.floor((y - track.top) / track.rowHeight)] ?? [];
  const near = (margin) => spans.find((span) => span.start - margin <= at && at <= span.end + margin);
  return { track, span: near(0) ?? near(slack) };
}
