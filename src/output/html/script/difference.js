// The differential flame graph of a comparison.
import { hatched } from "./colors.js";
import { records } from "./data.js";
import { button } from "./dom.js";
import { flameGraph, linkBoxes } from "./flame.js";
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

function differenceModel({ boxes, names, metric, unit, least_share }, side) {
  const list = records(boxes, 5, (parent, name, module, baseline, candidate) => {
    const box = { parent, name: names[name], module: names[module], baseline, candidate };
    const share = relativeChange(box);
    const note = !baseline ? "new" : !candidate ? "gone" : Math.abs(share) > SLIGHT_CHANGE ? change(share) : "";
    return { ...box, total: box[side], label: `${box.name} ${note}`.trim() };
  });
  const root = linkBoxes(list);
  const describe = (box) =>
    `${amount(box.baseline, unit)} → ${amount(box.candidate, unit)}${box.baseline ? ` (${change(relativeChange(box))})` : ""}`;
  Object.assign(root, { name: "all", label: `all: ${describe(root)}` });
  return {
    root,
    subject: `${metric}, widths of the ${side}`,
    remark: `What has under ${Number((100 * least_share).toPrecision(2))}% of a recording counts only in its caller, so a narrow box may seem new or gone.`,
    describe: (box) => `${describe(box)}, ${percent(box.total / root.total)} of the ${side}: ${box.name}`,
    figures: ({ baseline, candidate }) => ({ unit, baseline, candidate }),
    paint: paintByChange,
  };
}

export function differenceCard(set) {
  if (!set.difference) return null;
  let ofBaseline = false;
  const swap = button(
    "Baseline's widths",
    () => {
      swap.setAttribute("aria-pressed", (ofBaseline = !ofBaseline));
      graph.show(differenceModel(set.difference, ofBaseline ? "baseline" : "candidate"));
    },
    { "aria-pressed": false },
  );
  const about = `A box is as wide as its share of the candidate's ${set.difference.metric}, and coloured by how its cost per recording changed. Colours are no verdicts: the causes have the tests.`;
  const graph = flameGraph({ id: set.id("difference"), title: "Differential flame graph", about, controls: swap });
  graph.show(differenceModel(set.difference, "candidate"));
  return graph.element;
}
