// Series differ in more than hue, so that a chart survives greyscale and colour blindness.
import { svg } from "./dom.js";

const COLORS = 8;
const DASHES = [null, "7 3", "2 3", "9 3 2 3"];
const SHAPES = [
  "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0z",
  "m-3.5-3.5h7v7h-7z",
  "m0-4.5l4.5 8h-9z",
  "m0-5l5 5l-5 5l-5-5z",
  "m0 4.5l4.5-8h-9z",
];
let patterns = 0;

/** Pale colours for the few things that matter most, in their order. The rest are grey. */
export const RANKED_TINTS = [0, 1, 2, 5, 3, 7].map((number) => `var(--t${number})`);

export const seriesColor = (index) => `var(--c${index % COLORS})`;

export const seriesDash = (index) => DASHES[index % DASHES.length];

export const seriesMark = (index, x, y, ...children) =>
  svg("path", { d: `M${x} ${y}${SHAPES[index % SHAPES.length]}`, fill: seriesColor(index) }, children);

/** Defines a striped fill in `chart`, and returns it. */
export function hatched(chart, color, angle = 45) {
  const id = `stripes${patterns++}`;
  const attributes = { id, width: 6, height: 6, patternUnits: "userSpaceOnUse", patternTransform: `rotate(${angle})` };
  chart.append(
    svg(
      "pattern",
      attributes,
      svg("rect", { width: 6, height: 6, fill: color }),
      svg("rect", { width: 1.5, height: 6, fill: "var(--card)", opacity: 0.6 }),
    ),
  );
  return `url(#${id})`;
}

/** The first two series are dark and light. The others are striped, each at its own angle. */
export const seriesFill = (chart, index) =>
  index < 2 ? seriesColor(index) : hatched(chart, seriesColor(index), [45, 135, 0, 90][(index - 2) % 4]);

/** A pale colour that text can stand on. Equal keys get equal ones. */
export function tint(key) {
  if (/^P?MPI_/.test(key)) return "var(--t3)";
  let hash = 7;
  for (let i = 0; i < key.length; i++) hash = Math.imul(hash ^ key.charCodeAt(i), 0x01000193);
  return `var(--t${[0, 1, 2, 4, 5, 6, 7][(hash >>> 8) % 7]})`;
}
