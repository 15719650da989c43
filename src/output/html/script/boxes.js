// What the boxes of a flame graph say, and their colours.
import { hatched, RANKED_TINTS, tint } from "./colors.js";
import { distinct, records } from "./data.js";
import { amount, change, percent } from "./units.js";

const [INVERTED, DIFFERENCE] = [1, 2];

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

/** Changes of a box's total from which it is coloured, and from which strongly. */
const [SLIGHT_CHANGE, STRONG_CHANGE] = [0.05, 0.25];

const relativeChange = (box) => (box.candidate - box.baseline) / box.baseline;

// What got cheaper is striped, which tells it from what got dearer in greyscale too.
function paintByChange(chart) {
  const [slight, strong] = [SLIGHT_CHANGE, STRONG_CHANGE].map((share) => `${100 * share}%`);
  const key = [
    [`over ${strong} less`, hatched(chart, "var(--t0)")],
    [`over ${slight} less`, hatched(chart, "var(--t4)")],
    ["about the same", "var(--rule)"],
    [`over ${slight} more`, "var(--t1)"],
    [`over ${strong} more`, "var(--worse)"],
  ];
  const level = (share) => Math.sign(share) * ((Math.abs(share) > SLIGHT_CHANGE) + (Math.abs(share) > STRONG_CHANGE));
  return { key, fillOf: (box) => key[2 + (level(relativeChange(box)) || 0)][1] };
}

/** Links boxes that have the index of their `parent`, and returns the root. */
function linkBoxes(boxes) {
  boxes.forEach((box, index) => {
    box.children = [];
    box.parent = index ? boxes[box.parent] : null;
    box.depth = index ? box.parent.depth + 1 : 0;
    box.parent?.children.push(box);
  });
  return boxes[0];
}

function costModel(boxes, unit, inverted) {
  const paint = paintByModule(boxes);
  const root = linkBoxes(boxes);
  root.name = `${root.name || "all"}: ${amount(root.total, unit)}`;
  const cost = (value) => `${amount(value, unit)} (${percent(value / root.total)})`;
  const own = (box) => (inverted ? "" : `, self ${cost(box.self)}`);
  return {
    root,
    describe: (box) =>
      box.parent ? `${cost(box.total)}${own(box)}: ${box.name}${box.module ? ` in ${box.module}` : ""}` : box.name,
    figures: (box) => ({ unit, self: inverted ? null : box.self, total: box.total }),
    paint: () => paint,
  };
}

function differenceModel(boxes, unit, side) {
  for (const box of boxes) {
    const [baseline, candidate] = [box.self, box.total];
    const share = relativeChange({ baseline, candidate });
    const note = !baseline ? "new" : !candidate ? "gone" : Math.abs(share) > SLIGHT_CHANGE ? change(share) : "";
    Object.assign(box, { baseline, candidate, label: `${box.name} ${note}`.trim() });
    box.total = box[side];
  }
  const root = linkBoxes(boxes);
  const describe = (box) =>
    `${amount(box.baseline, unit)} → ${amount(box.candidate, unit)}${box.baseline ? ` (${change(relativeChange(box))})` : ""}`;
  Object.assign(root, { name: "all", label: `all: ${describe(root)}` });
  return {
    root,
    describe: (box) => `${describe(box)}, ${percent(box.total / root.total)} of the ${side}: ${box.name}`,
    figures: ({ baseline, candidate }) => ({ unit, baseline, candidate }),
    paint: paintByChange,
  };
}

export const isDifference = (block) => block.items[0].flags === DIFFERENCE;

/**
 * A model has a `root`; `describe(box)` and `figures(box)`; and `paint(chart)`, which gives `fillOf(box)` and a `key` of
 * names and fills. `side` is the one whose widths a difference takes.
 */
export function flameModel(block, side = "candidate") {
  const { names, unit, items } = block;
  const boxes = records(items[0].numbers, 5, (parent, name, module, total, self) => {
    return { parent, name: names[name], module: names[module], total, self };
  });
  if (!boxes.length) boxes.push({ name: "", total: 0 });
  return isDifference(block) ? differenceModel(boxes, unit, side) : costModel(boxes, unit, items[0].flags === INVERTED);
}
