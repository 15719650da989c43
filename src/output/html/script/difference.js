// The model of a differential flame graph: what its boxes say, and their colours. See flame.js for what a model has.
import { hatched } from "./colors.js";
import { records, sum } from "./data.js";
import { amount, change, percent } from "./units.js";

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

function readBoxes({ names, items }, side) {
  const boxes = records(items[0].numbers, 5, (parent, name, module, candidate, baseline) => {
    return { parent, name: names[name], module: names[module], candidate, baseline, children: [] };
  });
  boxes.forEach((box, index) => {
    const share = relativeChange(box);
    const note = !box.baseline ? "new" : !box.candidate ? "gone" : Math.abs(share) > SLIGHT_CHANGE ? change(share) : "";
    const parent = index ? boxes[box.parent] : null;
    Object.assign(box, { index, parent, note, total: box[side], depth: parent ? parent.depth + 1 : 0 });
    parent?.children.push(box);
  });
  return boxes;
}

// The graph lacks the lightest boxes, so the share of the matches is a bound.
function searchBoxes(boxes, isWanted) {
  const [under, over, outermost] = [new Set(), new Set(), []];
  for (const box of boxes.slice(1)) {
    if (under.has(box.parent)) {
      under.add(box);
    } else if (box.total && isWanted(box)) {
      under.add(box);
      outermost.push(box);
      for (let at = box; at && !over.has(at); at = at.parent) over.add(at);
    }
  }
  outermost.sort((a, b) => b.total - a.total);
  return {
    count: outermost.length,
    share: `at least ${percent(sum(outermost, (box) => box.total) / boxes[0].total)}`,
    placeOf: (turn) => String(outermost[turn].index),
    leads: (box) => over.has(box),
  };
}

/** `side` is the one whose widths it takes. */
export function differenceModel(block, side) {
  const { unit } = block;
  const boxes = readBoxes(block, side);
  const [root] = boxes;
  const describe = (box) =>
    `${amount(box.baseline, unit)} → ${amount(box.candidate, unit)}${box.baseline ? ` (${change(relativeChange(box))})` : ""}`;
  Object.assign(root, { name: "all", label: `all: ${describe(root)}` });
  return {
    root,
    describe: (box) => `${describe(box)}, ${percent(box.total / root.total)} of the ${side}: ${box.name}`,
    figures: ({ baseline, candidate }) => ({ unit, baseline, candidate }),
    paint: paintByChange,
    search: (isWanted) => searchBoxes(boxes, isWanted),
    placeOf: (box) => (box.parent ? String(box.index) : ""),
    boxAt: (place) => (boxes[parseInt(place)]?.total ? boxes[parseInt(place)] : root),
  };
}
