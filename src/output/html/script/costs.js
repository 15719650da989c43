// Adds up the costs that are selected of a profile, as the command does under the same filters.
import { faultOf, FILTERS, FOCUSED, HIDDEN, IGNORED, matchFunctions } from "./filters.js";
import { NESTED, UNTIMED, WAITING } from "./profile.js";
import { selected, selectedSpan } from "./selection.js";

/** The keys of the selection that a profile's costs depend on. */
export const costKeys = (profile) => ["from", "to", "metric", profile.key("threads"), ...FILTERS];

/** Keeps the last result of `compute` in the profile, for as long as its `inputs` stay. */
function remembered(profile, name, inputs, compute) {
  const key = JSON.stringify(inputs);
  if (profile.memory[name]?.key !== key) profile.memory[name] = { key, value: compute() };
  return profile.memory[name].value;
}

/** The span is widened to whole cells of a coarsened profile. No `threads` means all. */
function readScope(profile) {
  const { grain, isTimed, metrics, tracks } = profile;
  const [from, to] = isTimed ? selectedSpan() : [-Infinity, Infinity];
  const wanted = new Set(selected(profile.key("threads")).split(","));
  return {
    from: grain ? Math.floor(from / grain) * grain : from,
    to: grain ? Math.ceil(to / grain) * grain : to,
    metric: metrics.find(({ name }) => name === selected("metric")) ?? metrics[0],
    threads: new Set(tracks.map(({ number }) => number).filter((number) => wanted.has(String(number)))),
    filters: FILTERS.map((key) => (faultOf(selected(key)) ? "" : selected(key))),
  };
}

// A call that reaches into the span counts, with the part of its time that lies there.
function addRun({ size, times, nodes, weights, counts: own, lasts, flags }, parents, from, to, self, counts) {
  const isNested = flags & NESTED;
  let sum = 0;
  for (let i = 0; i < size; i++) {
    const start = times[i];
    let weight = weights[i];
    if (start >= to || (start < from && (!lasts[i] || start + weight <= from))) continue;
    if (lasts[i]) weight = Math.min(start + weight, to) - Math.max(start, from);
    const node = nodes[i];
    self[node] += weight;
    counts[node] += own[i];
    if (isNested && parents[node]) self[parents[node]] -= weight;
    else sum += weight;
  }
  return sum;
}

/** By node: `shown` is itself or its nearest caller that is not hidden, and `isKept` whether its stack passes. */
function judgeNodes({ tree: { size, labels, parents }, functions, truncated }, filters) {
  const bits = matchFunctions(functions, filters);
  const [ofStack, isKept, shown] = [new Uint8Array(size), new Uint8Array(size), new Int32Array(size)];
  const needed = filters[0] ? FOCUSED : 0;
  for (let node = 1; node < size; node++) {
    const own = bits[labels[node]];
    ofStack[node] = own | ofStack[parents[node]];
    shown[node] = own & HIDDEN ? shown[parents[node]] : node;
    const hasFrames = shown[node] && labels[shown[node]] !== truncated;
    isKept[node] = hasFrames && (ofStack[node] & (FOCUSED | IGNORED)) === needed ? 1 : 0;
  }
  return { isKept, shown };
}

/** Drops what is not kept, and gives the cost of hidden frames to their callers if it is `passedOn`. */
function applyVerdicts(values, { isKept, shown }, passedOn) {
  for (let node = 1; node < values.length; node++) {
    if (isKept[node] && shown[node] === node) continue;
    if (isKept[node] && passedOn) values[shown[node]] += values[node];
    values[node] = 0;
  }
}

function totalsOf(self, parents) {
  const total = self.slice();
  for (let node = total.length - 1; node > 0; node--) total[parents[node]] += total[node];
  return total;
}

/** Gives `self`, `total` and `counts` by node, and `whole`, which is what was selected before the filters. */
function weighRuns(profile, runs, { from, to, threads, metric }, verdicts) {
  const { size, parents } = profile.tree;
  const [self, counts] = [new Float64Array(size), new Float64Array(size)];
  const hasSpan = from > -Infinity || to < Infinity;
  let whole = 0;
  for (const run of runs)
    if ((!threads.size || threads.has(run.track)) && !(hasSpan && run.flags & UNTIMED) && from < to)
      whole += addRun(run, parents, from, to, self, counts);
  applyVerdicts(self, verdicts, true);
  applyVerdicts(counts, verdicts, !metric.ofRegions);
  return { self, counts, whole, total: totalsOf(self, parents) };
}

// A filter keeps a call if it keeps any moment of it. The sums do not tell for how many of a node's calls that holds.
function forgetCutCalls({ tree: { size, parents } }, costs) {
  const { isKept, shown, counts, total, hasSpan } = costs;
  const losesCallees = new Uint8Array(size);
  for (let node = size - 1; node > 0; node--) {
    if (shown[node] === node && total[node] && (!isKept[node] || (hasSpan && losesCallees[node]))) counts[node] = NaN;
    losesCallees[parents[node]] |= losesCallees[node] | !isKept[node];
  }
}

function weigh(profile, scope) {
  const { from, to, metric, threads, filters } = scope;
  const verdicts = remembered(profile, "verdicts", filters, () => judgeNodes(profile, filters));
  const costs = { profile, ...scope, ...verdicts, ...weighRuns(profile, metric.runs, scope, verdicts) };
  costs.hasSpan = from > -Infinity || to < Infinity;
  costs.isFiltered = filters.some(Boolean);
  costs.isNarrowed = costs.hasSpan || threads.size > 0 || costs.isFiltered;
  if (metric.hasWaiting) {
    const waits = metric.runs.filter(({ flags }) => flags & WAITING);
    costs.waiting = weighRuns(profile, waits, scope, verdicts);
  }
  if (metric.wholes.length) costs.whole = weighRuns(profile, metric.wholes, scope, verdicts).whole;
  const isNested = metric.runs.some(({ flags }) => flags & NESTED);
  if (isNested && costs.isFiltered) forgetCutCalls(profile, costs);
  // The command's own filters cut calls into pieces, and a span may hold any of them.
  if (isNested && costs.hasSpan && metric.wholes.length) costs.counts.fill(NaN);
  return costs;
}

/** What is selected now. All cards of a profile share it. */
export const selectedCosts = (profile) =>
  remembered(profile, "costs", costKeys(profile).map(selected), () => weigh(profile, readScope(profile)));

/** The costs of a metric with nothing narrowed. Colours come from these, so that they stay while the selection moves. */
export function allCosts({ profile, metric, isNarrowed }) {
  if (!isNarrowed) return (metric.all = selectedCosts(profile));
  return (metric.all ??= weigh(profile, { from: -Infinity, to: Infinity, metric, threads: new Set(), filters: [] }));
}

/** The functions that have any cost, each with `count`, `self`, `total` and `waiting`, in the command's order. */
export function functionCosts(costs) {
  if (costs.functions) return costs.functions;
  const { tree, functions, outermost, truncated, cut, exact } = costs.profile;
  const [count, self, total, waiting] = [0, 0, 0, 0].map(() => new Float64Array(functions.length));
  const isExact = cut > 0 && !costs.isNarrowed;
  for (let node = 1; node < tree.size; node++) {
    if (costs.shown[node] !== node) continue;
    const number = tree.labels[node];
    if (outermost[node] && costs.waiting) waiting[number] += costs.waiting.total[node];
    if (isExact) continue;
    count[number] += costs.counts[node];
    self[number] += costs.self[node];
    if (outermost[node]) total[number] += costs.total[node];
  }
  for (const row of isExact ? exact.filter(({ series }) => costs.metric.series.includes(series)) : []) {
    count[row.number] += row.count;
    self[row.number] += row.self;
    total[row.number] += row.total;
  }
  const byText = (a, b) => (a < b ? -1 : a > b ? 1 : 0);
  return (costs.functions = functions
    .filter(({ number }) => number !== truncated && (total[number] || count[number]))
    .map(({ number: i, name, module }) => {
      return { number: i, name, module, count: count[i], self: self[i], total: total[i], waiting: waiting[i] };
    })
    .sort((a, b) => b.self - a.self || b.total - a.total || byText(a.name, b.name) || byText(a.module, b.module)));
}

/** Calls `visit` with each node that `node` calls and that has a cost, looking through hidden ones. */
export function forCallees({ profile: { tree }, total, shown }, node, visit) {
  for (let next = node + 1; next < tree.ends[node];) {
    if (total[next] && shown[next] === next) visit(next);
    next = total[next] && shown[next] !== next ? next + 1 : tree.ends[next];
  }
}

/** The `callers` and `callees` of a function's outermost calls: pairs of a function and a cost, the highest first. */
export function callsOf(costs, number) {
  const { tree, outermost, functions } = costs.profile;
  const sides = [0, 0].map(() => new Float64Array(functions.length));
  const pending = []; // Its calls of itself take no level.
  function addCallee(callee) {
    if (tree.labels[callee] === number) pending.push(callee);
    else sides[1][tree.labels[callee]] += costs.total[callee];
  }
  for (let node = 1; node < tree.size; node++) {
    if (tree.labels[node] !== number || !outermost[node] || costs.shown[node] !== node) continue;
    sides[0][tree.labels[costs.shown[tree.parents[node]]]] += costs.total[node];
    for (pending.push(node); pending.length;) forCallees(costs, pending.pop(), addCallee);
  }
  const [callers, callees] = sides.map((sums) =>
    functions
      .filter((each) => each.number && sums[each.number])
      .map((each) => [each, sums[each.number]])
      .sort((a, b) => b[1] - a[1]),
  );
  return { callers, callees };
}
