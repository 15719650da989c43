// The model of a flame graph of the selected costs. A box finds its children when they are first asked for, so only
// what is wide enough to see is ever computed.
import { hatched, RANKED_TINTS, tint } from "./colors.js";
import { allCosts, forCallees, functionCosts } from "./costs.js";
import { groupBy, sum } from "./data.js";
import { cost, percent } from "./units.js";

/** A module needs a function with this share to get a colour. */
const LEAST_COLOURED = 0.005;

class Box {
  total = 0;
  self = 0;
  waiting = 0;
  found = null;

  constructor(model, parent, number) {
    const { name, module } = model.profile.functions[number];
    this.model = model;
    this.parent = parent;
    this.number = number;
    this.name = name;
    this.module = module;
    this.depth = parent ? parent.depth + 1 : 0;
  }

  get children() {
    return (this.found ??= this.model.findChildren(this).sort((a, b) => b.total - a.total));
  }
}

// The modules that fill most of the graph get a colour each. With one module, or none, colour only tells neighbours apart.
function moduleColors(costs) {
  const visible = functionCosts(costs).filter(
    ({ total, module }) => module && total >= LEAST_COLOURED * costs.total[0],
  );
  const areas = [...groupBy(visible, ({ module }) => module)].map(([name, own]) => [
    name,
    sum(own, (row) => row.total),
  ]);
  const modules = areas.sort((a, b) => b[1] - a[1]).map(([name]) => name);
  if (modules.length < 2) return { key: [], fillOf: (box) => tint(box.name) };
  const key = modules.slice(0, RANKED_TINTS.length).map((name, i) => [name, RANKED_TINTS[i]]);
  const fills = new Map(key);
  if (costs.profile.functions.some(({ module }) => module && !fills.has(module)))
    key.push(["other modules", "var(--t6)"]);
  return { key, fillOf: (box) => fills.get(box.module) ?? "var(--t6)" };
}

/** See flame.js for what a model has. A *place* is a text that names a box under any selection. */
class StackModel {
  constructor(costs) {
    Object.assign(this, { costs, profile: costs.profile, tree: costs.profile.tree });
    const { metric, total, whole, waiting } = costs;
    const label = `${costs.isNarrowed ? "selected" : "all"}: ${cost(total[0], metric.unit)}`;
    this.root = Object.assign(new Box(this, null, 0), {
      total: total[0],
      waiting: waiting?.total[0] ?? 0,
      label: `${label}${metric.isWaiting ? " of waiting" : ""}${total[0] === whole ? "" : ` (${percent(total[0] / whole)})`}`,
    });
  }

  share(value) {
    return `${cost(value, this.costs.metric.unit)} (${percent(value / this.costs.whole)})`;
  }

  describe(box) {
    if (!box.parent) return box.label;
    const parts = [
      `${this.share(box.total)}${this.costs.metric.isWaiting ? " of waiting" : ""}`,
      this.hasSelf && `self ${this.share(box.self)}`,
      box.waiting && `waiting ${this.share(box.waiting)}`,
    ];
    return `${parts.filter(Boolean).join(", ")}: ${box.name}${box.module ? ` in ${box.module}` : ""}`;
  }

  figures({ self, total, waiting }) {
    const { metric } = this.costs;
    return { unit: metric.unit, self: this.hasSelf ? self : null, total, ...(metric.hasWaiting && { waiting }) };
  }

  paint(chart) {
    const { metric } = this.costs;
    const { key, fillOf } = (metric.moduleColors ??= moduleColors(allCosts(this.costs)));
    const waitingFill = metric.hasWaiting && hatched(chart, "none");
    return { key: waitingFill ? [...key, ["waiting", hatched(chart, "var(--t6)")]] : key, fillOf, waitingFill };
  }

  /** The functions of a node's stack, the innermost first. */
  stackOf(node) {
    const { shown } = this.costs;
    const stack = [];
    for (let at = shown[node]; at; at = shown[this.tree.parents[at]]) stack.push(this.tree.labels[at]);
    return stack;
  }

  /** Goes down by these functions for as long as there is a box. */
  descend(numbers) {
    let box = this.root;
    for (const number of numbers) {
      const child = box.children.find((each) => each.number === number);
      if (!child) break;
      box = child;
    }
    return box;
  }

  search(isWanted) {
    const { size, labels, parents } = this.tree;
    const { total, shown } = this.costs;
    const matches = Uint8Array.from(this.profile.functions, (each) => each.number && isWanted(each));
    const [isUnder, isOver, outermost] = [new Uint8Array(size), new Uint8Array(size), []];
    let matched = 0;
    for (let node = 1; node < size; node++) {
      isUnder[node] = isUnder[parents[node]];
      if (isUnder[node] || !matches[labels[node]] || shown[node] !== node || !total[node]) continue;
      isUnder[node] = 1;
      outermost.push(node);
      matched += total[node];
      for (let at = node; at && !isOver[at]; at = parents[at]) isOver[at] = 1;
    }
    let isSorted = false;
    const placeOf = (turn) => {
      if (!isSorted) outermost.sort((a, b) => total[b] - total[a]);
      isSorted = true;
      return this.placeOfNode(outermost[turn]);
    };
    return {
      count: outermost.length,
      share: this.share(matched),
      placeOf,
      leads: (box) => this.leads(box, isUnder, isOver),
    };
  }
}

/** From the roots, a box is the `nodes` with one stack. They are several only where frames are hidden. */
class UprightModel extends StackModel {
  hasSelf = true;

  constructor(costs) {
    super(costs);
    this.root.nodes = [0];
  }

  findChildren(box) {
    const { self, total, waiting } = this.costs;
    const children = new Map();
    const add = (node) => {
      const number = this.tree.labels[node];
      if (!children.has(number)) children.set(number, Object.assign(new Box(this, box, number), { nodes: [] }));
      const child = children.get(number);
      child.nodes.push(node);
      child.total += total[node];
      child.self += self[node];
      child.waiting += waiting ? waiting.total[node] : 0;
    };
    for (const node of box.nodes) forCallees(this.costs, node, add);
    return [...children.values()];
  }

  placeOf(box) {
    return box.parent ? String(box.nodes[0]) : "";
  }

  placeOfNode(node) {
    return String(node);
  }

  boxAt(place) {
    return this.descend(this.stackOf(parseInt(place)).reverse());
  }

  leads(box, isUnder, isOver) {
    return box.nodes.some((node) => isOver[node]);
  }
}

/**
 * From the leaves, a box is a range of `leaves`, the nodes that have a cost of their own. `callers` says for each how
 * far up its stack the boxes have come.
 */
class InvertedModel extends StackModel {
  constructor(costs) {
    super(costs);
    const leaves = new Int32Array(this.tree.size);
    let count = 0;
    for (let node = 1; node < leaves.length; node++) if (costs.self[node]) leaves[count++] = node;
    this.leaves = leaves.slice(0, count);
    [this.callers, this.spareLeaves, this.spareCallers] = [0, 0, 0].map(() => this.leaves.slice());
    this.childOf = new Int32Array(this.profile.functions.length); // By function: an index plus one, while grouping.
    Object.assign(this.root, { first: 0, end: count });
  }

  // Sorts the box's range by the next function, and moves each leaf on to its caller.
  findChildren(box) {
    const { leaves, callers, spareLeaves, spareCallers, childOf } = this;
    const { labels, parents } = this.tree;
    const { self, shown, waiting } = this.costs;
    const [children, sizes, totals] = [[], [], []];
    let count = 0;
    for (let i = box.first, spent = box.first; i < box.end; i++) {
      const leaf = leaves[i];
      const caller = callers[i];
      if (!caller) {
        leaves[spent++] = leaf;
        continue;
      }
      const number = labels[caller];
      if (!childOf[number]) {
        childOf[number] = children.push(new Box(this, box, number));
        sizes.push(0);
        totals.push(0);
      }
      const place = childOf[number] - 1;
      totals[place] += self[leaf];
      sizes[place]++;
      if (waiting) children[place].waiting += waiting.self[leaf];
      spareLeaves[count] = leaf;
      spareCallers[count++] = caller;
    }
    let first = box.end - count;
    const next = children.map((child, place) => {
      Object.assign(child, { total: totals[place], first, end: (first += sizes[place]) });
      return child.first;
    });
    for (let i = 0; i < count; i++) {
      const to = next[childOf[labels[spareCallers[i]]] - 1]++;
      leaves[to] = spareLeaves[i];
      callers[to] = shown[parents[spareCallers[i]]];
    }
    for (const child of children) childOf[child.number] = 0;
    return children;
  }

  placeOf(box) {
    return box.parent ? `${this.leaves[box.first]}.${box.depth}` : "";
  }

  // The way to a node starts at the costliest leaf under it.
  placeOfNode(node) {
    const { self } = this.costs;
    let leaf = node;
    for (let at = node; at < this.tree.ends[node]; at++) leaf = self[at] > self[leaf] ? at : leaf;
    return `${leaf}.${this.stackOf(leaf).length - this.stackOf(node).length + 1}`;
  }

  boxAt(place) {
    const [leaf, depth] = place.split(".").map(Number);
    return this.descend(this.stackOf(leaf).slice(0, depth));
  }

  leads(box, isUnder) {
    return this.leaves.subarray(box.first, box.end).some((leaf) => isUnder[leaf]);
  }
}

export const stackModel = (costs, isInverted) => new (isInverted ? InvertedModel : UprightModel)(costs);
