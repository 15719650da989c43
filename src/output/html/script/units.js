// Numbers as people read them, scaled as in the text report.

const TIMES = [
  [1e9, "s"],
  [1e6, "ms"],
  [1e3, "µs"],
  [1, "ns"],
];
const SECONDS = TIMES.map(([factor, name]) => [factor / 1e9, name]);
const SIZES = ["PiB", "TiB", "GiB", "MiB", "KiB", "B"].map((name, i) => [1024 ** (5 - i), name]);
const GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

export const count = (value) => (value === null ? "–" : GROUPED.format(value));

export const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

function threeDigits(value) {
  const size = Math.abs(value);
  if (size >= 99.95) return count(value);
  return size && size < 1 ? String(Number(value.toPrecision(3))) : value.toFixed(size >= 9.995 ? 1 : 2);
}

/** The factor and the name of the multiple of `unit` that suits `value`. */
export function multiple(value, unit) {
  const steps = unit === "ns" ? TIMES : unit === "s" ? SECONDS : unit === "bytes" ? SIZES : [[1, unit ?? ""]];
  return steps.find(([factor]) => Math.abs(value) >= factor * 0.9995) ?? steps.at(-1);
}

export function amount(value, unit) {
  if (value === null || value === undefined) return "–";
  if (unit === "share") return percent(value);
  const [factor, name] = multiple(value, unit);
  const digits = !value || (factor === 1 && Number.isInteger(value)) ? count(value) : threeDigits(value / factor);
  return `${digits} ${name}`.trim();
}

/** A whole number of a metric's unit, rounded as the text report rounds it. */
export function cost(value, unit) {
  const [step, steps] = unit === "ns" ? [1000, TIMES] : unit === "bytes" ? [1024, SIZES] : [];
  if (!step) return count(value);
  let [size, place] = [Math.abs(value), steps.length - 1];
  for (; size >= 999.5 && place > 0; place--) size /= step;
  const decimals = place === steps.length - 1 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
  const digits = decimals ? (Math.round(size * 10 ** decimals) / 10 ** decimals).toFixed(decimals) : count(size);
  return `${value < 0 ? "-" : ""}${digits} ${steps[place][1]}`;
}

export const time = (value) => amount(value, "ns");

export function percent(share) {
  if (!Number.isFinite(share)) return "–";
  return share > 0 && share < 0.0005 ? "<0.1%" : `${(Math.round(1000 * share) / 10).toFixed(1)}%`;
}

export const change = (share) =>
  Number.isFinite(share) ? `${share < 0 ? "−" : "+"}${Math.abs(100 * share).toFixed(1)}%` : "–";
