// What a time line of load shows: how busy each thread was, in layers by what it was doing.
import { fitted, fittedName, label, line, rowLabel, swatch } from "./axes.js";
import { hatched, RANKED_TINTS } from "./colors.js";
import { allCosts, costKeys, forCallees, selectedCosts } from "./costs.js";
import { clamp, sum } from "./data.js";
import { svg } from "./dom.js";
import { NESTED, UNTIMED, WAITING } from "./profile.js";
import { select, selected, watch } from "./selection.js";
import { describeSelection } from "./selector.js";
import { LONGEST_KEY, selectionLink, TimeLine } from "./timeline.js";
import { cost, count, percent, time } from "./units.js";

const MOST_THREAD_ROWS = 32;
const [PIXELS_PER_STEP, SAMPLES_PER_STEP, FEWEST_STEPS] = [3, 20, 60];
/** A call with more than this share is split into its callees, and one with less than that gets no colour. */
const [WIDEST_PHASE, NARROWEST_PHASE] = [0.4, 0.01];

const STARTERS = /^_*(start|start_thread|thread_start|pthread_start|libc_start\w+|libc_init|clone3?)\b/;

/** The layers of a row, from the bottom, after one for each phase. */
const [OTHER_LAYER, WAITING_LAYER, LEFT_OUT_LAYER, LAYERS] = [0, 1, 2, 3].map((i) => RANKED_TINTS.length + i);

/** Splits the tree into its largest parts. Gives their `names`, and the `layers` of the nodes. */
function findPhases(costs) {
  const { tree, functions } = costs.profile;
  const running = (key) =>
    costs.waiting ? costs[key].map((value, node) => value - costs.waiting[key][node]) : costs[key];
  const [self, total] = [running("self"), running("total")];
  // What starts a thread says nothing about it.
  const isStarter = (node) => !self[node] && STARTERS.test(functions[tree.labels[node]].name);
  const splits = new Uint8Array(tree.size);
  const isSplit = (node) => splits[node] === 1;
  const sums = new Map();
  const add = (node, value) => sums.set(tree.labels[node], (sums.get(tree.labels[node]) ?? 0) + value);
  for (const pending = [0]; pending.length;) {
    forCallees(costs, pending.pop(), (node) => {
      splits[node] = total[node] > WIDEST_PHASE * total[0] || isStarter(node) ? 1 : 0;
      add(node, isSplit(node) ? self[node] : total[node]);
      if (isSplit(node)) pending.push(node);
    });
  }
  const largest = [...sums].filter(([, value]) => value >= NARROWEST_PHASE * total[0]).sort((a, b) => b[1] - a[1]);
  const numbers = largest.slice(0, RANKED_TINTS.length).map(([number]) => number);
  const layerOf = new Uint8Array(functions.length).fill(OTHER_LAYER);
  numbers.forEach((number, layer) => (layerOf[number] = layer));
  const layers = new Uint8Array(tree.size);
  for (let node = 1; node < tree.size; node++) {
    const parent = tree.parents[node];
    layers[node] = !parent || isSplit(parent) ? layerOf[tree.labels[node]] : layers[parent];
  }
  return { names: numbers.map((number) => functions[number].name), layers };
}

/** While the flame graph is searched, its matches are the only phase. */
function findMatches({ profile: { tree, functions }, shown }, wanted) {
  const matches = functions.map(({ name, module }) => `${name}\n${module}`.toLowerCase().includes(wanted));
  const layers = new Uint8Array(tree.size).fill(OTHER_LAYER);
  for (let node = 1; node < tree.size; node++)
    layers[node] = matches[tree.labels[node]] && shown[node] === node ? 0 : layers[tree.parents[node]];
  return { names: ["matches"], layers, fills: ["var(--match)"] };
}

/** The weights of one row, by layer and step of time. */
class Strip {
  constructor(title, tracks, { from, step, steps }) {
    Object.assign(this, { title, tracks, from, step, steps });
    this.values = new Float64Array(LAYERS * steps);
    this.slopes = new Float64Array(LAYERS * steps); // What is added to every step from here on.
  }

  /** Spreads a weight evenly from one place to another, which are counted in steps. */
  add(layer, start, end, weight) {
    const [base, first, last] = [layer * this.steps, Math.floor(start), Math.min(Math.floor(end), this.steps - 1)];
    if (first >= last) {
      this.values[base + Math.min(first, last)] += weight;
      return;
    }
    const each = weight / (end - start);
    this.values[base + first] += each * (first + 1 - start);
    this.values[base + last] += each * (end - last);
    this.slopes[base + first + 1] += each;
    this.slopes[base + last] -= each;
  }

  /** A sample of time lasts as long as it weighs, if it is `spread`. */
  addRun({ size, times, nodes, weights, lasts, flags }, layers, parents, to, spread) {
    const { from, step, steps, values } = this;
    for (let i = 0; i < size; i++) {
      const at = times[i];
      if (at >= to || (at < from && (!lasts[i] || at + weights[i] <= from))) continue;
      const start = Math.max(at, from);
      const end = lasts[i] || spread ? Math.min(at + weights[i], to) : start;
      const weight = lasts[i] || spread ? end - start : weights[i];
      const first = (start - from) / step;
      const last = (end - from) / step;
      const layer = layers ? layers[nodes[i]] : WAITING_LAYER;
      if (Math.floor(first) === Math.floor(last) && first < steps) values[layer * steps + Math.floor(first)] += weight;
      else this.add(layer, first, last, weight);
      if (flags & NESTED && parents[nodes[i]]) this.add(layers[parents[nodes[i]]], first, last, -weight);
    }
  }

  finish() {
    for (let i = 0, slope = 0; i < this.values.length; i++) {
      slope = (i % this.steps ? slope : 0) + this.slopes[i];
      this.values[i] = Math.max(Math.round(this.values[i] + slope), 0);
    }
  }

  at(layer, place) {
    return this.values[layer * this.steps + place];
  }

  /** By step, the sum of the layers up to each. */
  stacked() {
    const sums = this.values.slice();
    for (let i = this.steps; i < sums.length; i++) sums[i] += sums[i - this.steps];
    return sums;
  }

  peak() {
    return this.stacked().reduce((top, value) => Math.max(top, value), 0);
  }
}

/** The selected tracks and then the busiest, in their own order. */
function tracksWithRows({ profile, metric, threads }) {
  if (!metric.busiest) {
    const weights = new Map();
    for (const { track, weights: own } of metric.runs)
      weights.set(
        track,
        own.reduce((total, weight) => total + weight, weights.get(track) ?? 0),
      );
    const weightOf = ({ number }) => weights.get(number) ?? 0;
    // A thread with no time is idle, but one with no bytes or events says nothing.
    metric.busiest = profile.tracks
      .filter((track) => metric.unit === "ns" || weightOf(track))
      .sort((a, b) => weightOf(b) - weightOf(a));
  }
  const first = [...metric.busiest.filter(({ number }) => threads.has(number)), ...metric.busiest];
  return [...new Set(first)].slice(0, MOST_THREAD_ROWS).sort((a, b) => a.number - b.number);
}

function stepOutline(sums, base, { steps, step, from }, view, bottom, scale, height) {
  let [path, level] = [`M${view.left} ${bottom}`, 0];
  for (let place = 0; place < steps; place++) {
    const next = Math.ceil(2 * Math.min(sums[base + place] / scale, 1) * height - 0.1) / 2;
    if (next !== level) path += `H${view.x(from + place * step).toFixed(1)}V${bottom - (level = next)}`;
  }
  return `${path}H${view.right}V${bottom}z`;
}

class Load {
  constructor(profile) {
    const { grain } = profile;
    this.profile = profile;
    this.first = profile.first;
    this.last = grain ? Math.ceil(profile.last / grain) * grain : profile.last;
  }

  get costs() {
    return selectedCosts(this.profile);
  }

  get titles() {
    const titles = tracksWithRows(this.costs).map(({ title }) => title);
    return this.profile.tracks.length > 1 ? ["1,000 other threads", ...titles] : titles;
  }

  get isTall() {
    return this.strips.length > 12;
  }

  /** The `names` of the phases, and the `layers` of the nodes under the selection. */
  findLayers() {
    const { costs } = this;
    const wanted = selected(this.profile.key("search")).toLowerCase();
    const found = wanted ? findMatches(costs, wanted) : (costs.metric.phases ??= findPhases(allCosts(costs)));
    const filtered = (layers) => layers.map((layer, node) => (costs.isKept[node] ? layer : LEFT_OUT_LAYER));
    const waits = costs.metric.isWaiting || wanted ? found.layers : found.layers.slice().fill(WAITING_LAYER);
    const [layers, waitLayers] = [found.layers, waits].map((each) => (costs.isFiltered ? filtered(each) : each));
    return { ...found, layers, waitLayers };
  }

  // A step that holds few samples would show only their noise.
  stepsFor(length, width) {
    const { runs, ofRegions, isWaiting, hasWaiting } = this.costs.metric;
    const finest = Math.max(Math.floor(width / PIXELS_PER_STEP), 1);
    if (ofRegions || isWaiting || hasWaiting || this.profile.grain) return finest;
    const samples = (sum(runs, (run) => run.size) * length) / Math.max(this.last - this.first, 1);
    return Math.min(Math.max(Math.floor(samples / SAMPLES_PER_STEP), FEWEST_STEPS), finest);
  }

  // Beside CPU time, the threads' own rows also show when they waited.
  fill({ from, to, left, right }) {
    const { costs, profile } = this;
    const { metric, threads } = costs;
    const rough = Math.max((to - from) / this.stepsFor(to - from, right - left), 1);
    const step = Math.ceil(rough / (profile.grain || 1)) * (profile.grain || 1);
    const grid = { from, step, steps: Math.ceil((to - from) / step) };
    const own = tracksWithRows(costs).map(({ title, number }) => new Strip(title, [number], grid));
    const byTrack = new Map(own.map((strip) => [strip.tracks[0], strip]));
    const unlisted = profile.tracks.map(({ number }) => number).filter((number) => !byTrack.has(number));
    const [rest, restPicked] = [0, 0].map(() => new Strip(`${count(unlisted.length)} other threads`, unlisted, grid));
    const isPicked = (track) => !threads.size || threads.has(track);
    this.phases = this.findLayers();
    const showsWaits = metric.unit === "ns" && !metric.ofRegions && !metric.isWaiting && !metric.hasWaiting;
    const besides = showsWaits ? profile.runs.filter(({ flags }) => flags & WAITING) : [];
    const spread = metric.unit === "ns" && !profile.grain && !metric.ofRegions;
    for (const run of [...metric.runs, ...besides].filter(({ flags }) => !(flags & UNTIMED))) {
      const strip = byTrack.get(run.track) ?? (isPicked(run.track) ? restPicked : rest);
      const layers = !(run.flags & WAITING) ? this.phases.layers : showsWaits ? null : this.phases.waitLayers;
      strip.addRun(run, layers, profile.tree.parents, to, spread);
    }
    const all = new Strip(threads.size ? "Selected threads" : "All threads", [], grid);
    for (const strip of [...own, rest, restPicked]) strip.finish();
    for (const strip of [...own.filter(({ tracks }) => isPicked(tracks[0])), restPicked])
      strip.values.forEach((value, i) => (all.values[i] += value));
    restPicked.values.forEach((value, i) => (rest.values[i] += value));
    if (showsWaits) all.values.fill(0, WAITING_LAYER * grid.steps, (WAITING_LAYER + 1) * grid.steps);
    const full = metric.unit === "ns" ? step : own.reduce((top, strip) => Math.max(top, strip.peak()), 1);
    for (const strip of own) Object.assign(strip, { scale: full, isFaint: !isPicked(strip.tracks[0]) });
    const highest = metric.unit === "ns" ? full * (threads.size || profile.tracks.length) : Infinity;
    for (const strip of [all, rest]) Object.assign(strip, { scale: clamp(strip.peak(), full, highest), isSum: true });
    this.strips = profile.tracks.length > 1 ? [all, ...own, ...(unlisted.length ? [rest] : [])] : own;
  }

  layerName(layer, shorten = (name) => name) {
    const { metric } = this.costs;
    const other = this.phases.names.length ? "other" : "busy";
    const name =
      layer < OTHER_LAYER ? shorten(this.phases.names[layer]) : [other, "waiting", "filtered out"][layer - OTHER_LAYER];
    return metric.isWaiting && layer <= OTHER_LAYER ? `waiting: ${name}` : name;
  }

  key(chart, view) {
    this.fill(view);
    const more = ["var(--t6)", hatched(chart, "var(--rule)"), "var(--band)"];
    this.fills = [...RANKED_TINTS.map((fill, layer) => this.phases.fills?.[layer] ?? fill), ...more];
    const isUsed = (layer) => (strip) =>
      strip.values.subarray(layer * strip.steps, (layer + 1) * strip.steps).some(Boolean);
    for (const strip of this.strips)
      strip.used = this.fills.map((_, layer) => layer).filter((layer) => isUsed(layer)(strip));
    return this.fills.flatMap((fill, layer) => {
      if (!this.strips.some(({ used }) => used.includes(layer))) return [];
      return [[this.layerName(layer, (name) => fittedName(name, LONGEST_KEY)), (x, y) => swatch(x, y, fill)]];
    });
  }

  peakText({ scale, step }) {
    const { unit } = this.costs.metric;
    return unit === "ns" ? `up to ${(scale / step).toFixed(1)} at once` : `up to ${cost((scale / step) * 1e9, unit)}/s`;
  }

  draw(view, top) {
    const picture = svg("g");
    const usual = this.strips.length === 1 ? 72 : this.strips.length > 9 ? 16 : 30;
    let y = top;
    for (const strip of this.strips) {
      const height = strip.isSum && strip === this.strips[0] ? 56 : usual;
      strip.top = y;
      y += view.isNarrow ? 18 : 0;
      const [sums, bottom] = [strip.stacked(), y + height];
      const title = view.isNarrow
        ? label(0, y - 9, fitted(strip.title, view.right))
        : rowLabel(view.left, y + height / 2, strip.title);
      title.setAttribute("class", "thread");
      const shapes = strip.used.toReversed().map((layer) => {
        const d = stepOutline(sums, layer * strip.steps, strip, view, bottom, strip.scale, height);
        return svg("path", { d, fill: this.fills[layer] });
      });
      const peak =
        height === 56 &&
        label(
          view.isNarrow ? view.right : view.left - 8,
          view.isNarrow ? y - 9 : y + 43,
          this.peakText(strip),
          "end",
          "faint",
        );
      const base = line(view.left, bottom + 0.5, view.right, bottom + 0.5);
      picture.append(svg("g", { opacity: strip.isFaint ? 0.35 : null }, shapes, base, title, peak));
      y = bottom + 5;
    }
    return { picture, bottom: y };
  }

  stripAt(y) {
    return this.strips.findLast(({ top }) => top <= y);
  }

  describe(y, at) {
    const strip = this.stripAt(y);
    if (!strip) return "";
    const { unit } = this.costs.metric;
    const place = Math.min(Math.floor((at - strip.from) / strip.step), strip.steps - 1);
    const parts = strip.used
      .filter((layer) => strip.at(layer, place))
      .sort((a, b) => strip.at(b, place) - strip.at(a, place))
      .map((layer) => {
        const value = strip.at(layer, place);
        return `${unit === "ns" ? percent(value / strip.step) : cost(value, unit)} ${this.layerName(layer)}`;
      });
    return `${strip.title} at ${time(Math.round(at))}: ${parts.join(", ") || "idle"}`;
  }

  /** A click on a thread's name selects it, or if it `adds`, selects it too. A second click undoes that. */
  click(x, y, adds, view) {
    const strip = this.stripAt(y);
    if (!strip || this.strips.length === 1 || (view.isNarrow ? y > strip.top + 18 : x > view.left)) return;
    const { threads } = this.costs;
    const wasPicked =
      strip.tracks.every((track) => threads.has(track)) && (adds || threads.size === strip.tracks.length);
    const others = adds ? [...threads].filter((track) => !strip.tracks.includes(track)) : [];
    select({ [this.profile.key("threads")]: [...others, ...(wasPicked ? [] : strip.tracks)].join(",") });
  }

  rows(view) {
    return this.strips.flatMap((strip) =>
      Array.from({ length: strip.steps }, (_, place) => {
        const start = strip.from + place * strip.step;
        return strip.used
          .filter((layer) => strip.at(layer, place))
          .map((layer) => ({
            track: strip.title,
            start_ns: start,
            end_ns: Math.min(start + strip.step, view.to),
            name: this.layerName(layer),
            value: strip.at(layer, place),
            unit: this.costs.metric.unit,
          }));
      }).flat(),
    );
  }
}

export function loadCard({ profile }, options) {
  const subject = () => describeSelection(selectedCosts(profile));
  const span = () => [selectedCosts(profile).from, selectedCosts(profile).to];
  const link = { ...selectionLink, span, shortest: profile.grain };
  const view = new TimeLine({ ...options, subject }, new Load(profile), link);
  watch([...costKeys(profile), profile.key("search")], () => view.update());
  return view.element;
}
