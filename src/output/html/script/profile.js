// Unpacks a source's call tree and costs, as output/profile_block.c packed them.
//
// Nodes are numbered depth first, and node 0 is above the roots. So a parent precedes its children, and a node's
// descendants are those up to its `ends`.

export const [UNTIMED, NESTED, WAITING] = [1, 2, 4];
const WHOLE = 8;
const [TRACK_ITEM, METRIC_ITEM] = [1, 8];
const [OF_REGIONS, UNCOUNTED, OF_WAITS] = [1, 2, 4];

async function inflate(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

class Unpacker {
  at = 0;

  constructor(bytes) {
    this.bytes = bytes;
  }

  /** Numbers of seven bits to a byte. They may be too large for the operators on bits. */
  numbers(count) {
    const { bytes } = this;
    const values = new Float64Array(count);
    let { at } = this;
    for (let i = 0; i < count; i++) {
      let byte = bytes[at++];
      let value = byte & 127;
      for (let scale = 128; byte > 127; scale *= 128) value += ((byte = bytes[at++]) & 127) * scale;
      values[i] = value;
    }
    this.at = at;
    return values;
  }

  number() {
    return this.numbers(1)[0];
  }

  /** Each is a change from the one before, with its sign in the lowest bit. */
  changes(count) {
    const values = this.numbers(count);
    for (let i = 0, value = 0; i < count; i++)
      values[i] = value += values[i] & 1 ? -(values[i] + 1) / 2 : values[i] / 2;
    return values;
  }

  lines() {
    const size = this.number();
    return new TextDecoder("utf-8", { ignoreBOM: true })
      .decode(this.bytes.subarray(this.at, (this.at += size)))
      .split("\n");
  }
}

function readTree(unpacker) {
  const size = unpacker.number();
  const [labels, parents, ends] = [0, 0, 0].map(() => new Int32Array(size));
  labels.set(unpacker.numbers(size - 1), 1);
  parents.set(unpacker.numbers(size - 1), 1);
  for (let node = 1; node < size; node++) parents[node] = node - parents[node];
  for (let node = size; node--;) {
    ends[node] ||= node + 1;
    ends[parents[node]] ||= ends[node];
  }
  return { size, labels, parents, ends };
}

function readFunctions(unpacker) {
  const lines = unpacker.lines();
  const kinds = unpacker.numbers((lines.length - 1) / 2);
  return Array.from(kinds, (kind, number) => ({
    number,
    name: lines[2 * number],
    module: lines[2 * number + 1],
    kind,
  }));
}

/** A cost that `lasts` takes as long as it weighs. Any other is an instant. */
function readRun(unpacker) {
  const [track, series, flags, size] = unpacker.numbers(4);
  const times = unpacker.changes(size);
  const nodes = new Int32Array(unpacker.changes(size));
  const weights = unpacker.changes(size);
  const counts = unpacker.numbers(size);
  const lasts = new Uint8Array(size);
  let [first, last] = [Infinity, -Infinity];
  for (let i = 0; i < size; i++) {
    lasts[i] = counts[i] & 1;
    counts[i] = (counts[i] - lasts[i]) / 2;
    first = Math.min(first, times[i]);
    last = Math.max(last, lasts[i] ? times[i] + weights[i] : times[i]);
  }
  return { track, series, flags, size, times, nodes, weights, counts, lasts, first, last };
}

/** By node: whether none of its callers is the same function. Only those add to the function's total. */
function findOutermost({ size, labels, ends }, functions) {
  const outermost = new Uint8Array(size);
  const openUntil = new Int32Array(functions.length);
  for (let node = 1; node < size; node++) {
    if (node < openUntil[labels[node]]) continue;
    outermost[node] = 1;
    openUntil[labels[node]] = ends[node];
  }
  return outermost;
}

/** If the command's own filters left stacks out of the page, the runs of its `wholes` tell what shares are of. */
function readMetric({ label, note, flags, numbers: [first, second] }, runs, wholes) {
  const isOwn = ({ series }) => series === first || series === second;
  const own = runs.filter(isOwn);
  return {
    name: label,
    unit: note,
    series: [first, second],
    runs: own,
    wholes: wholes.filter(isOwn),
    ofRegions: Boolean(flags & OF_REGIONS),
    isCounted: !(flags & UNCOUNTED),
    isWaiting: Boolean(flags & OF_WAITS),
    hasWaiting: !(flags & OF_WAITS) && own.some((run) => run.flags & WAITING),
  };
}

/**
 * If time was coarsened, the profile has a `grain`. If stacks were, it has the share under which they were `cut`, and
 * each function's `exact` figures. `key(name)` is a key of the selection that is its own.
 */
export async function readProfile({ items, packed }) {
  const [source, origin, grain, cut] = items[0].numbers;
  const unpacker = new Unpacker(await inflate(packed));
  const tree = readTree(unpacker);
  const functions = readFunctions(unpacker);
  const all = Array.from({ length: unpacker.number() }, () => readRun(unpacker));
  const [runs, wholes] = [0, WHOLE].map((kind) => all.filter(({ flags }) => (flags & WHOLE) === kind));
  const exact = [];
  while (unpacker.at < unpacker.bytes.length) {
    const [series, number, count, self, total] = unpacker.changes(5);
    exact.push({ series, number, count, self, total });
  }
  const timed = all.filter(({ flags }) => !(flags & UNTIMED));
  return {
    ...{ source, origin, grain, cut, tree, functions, runs, exact },
    outermost: findOutermost(tree, functions),
    truncated: functions.findIndex(({ name, kind }) => kind && name === "[truncated]"), // Above cut-off stacks.
    memory: {},
    isTimed: timed.length > 0,
    first: timed.reduce((first, run) => Math.min(first, run.first), Infinity),
    last: timed.reduce((last, run) => Math.max(last, run.last + 1), -Infinity),
    metrics: items.filter(({ flags }) => flags & METRIC_ITEM).map((item) => readMetric(item, runs, wholes)),
    tracks: items
      .filter(({ flags }) => flags === TRACK_ITEM)
      .map(({ label, note, numbers }) => ({ number: numbers[0], title: label, pattern: note })),
    key: (name) => (source ? `${name}-${source}` : name),
  };
}
