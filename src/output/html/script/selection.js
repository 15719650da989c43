// What the reader has selected. It lives in the URL's fragment, so that Back, reload and links keep it.

/** Typing and scrolling become one step of the history when they have paused for this many ms. */
const SETTLING_TIME = 400;

const watchers = [];
let choices = readFragment();
let settling;

// A fragment that is one word names a card, as in any page.
function readFragment() {
  const text = location.hash.slice(1);
  return new URLSearchParams(text && !text.includes("=") ? `at=${text}` : text);
}

function writeFragment() {
  if (location.protocol === "about:") return; // A notebook's frame has no address or history of its own.
  const text = choices.size === 1 && choices.has("at") ? choices.get("at") : String(choices);
  if (text !== location.hash.slice(1)) history.pushState(null, "", `#${text}`);
}

function adopt(next) {
  const before = choices;
  choices = next;
  clearTimeout(settling);
  for (const { keys, react } of watchers) if (keys.some((key) => before.get(key) !== next.get(key))) react();
}

addEventListener("hashchange", () => adopt(readFragment()));

/** The text under a key, or "". */
export const selected = (key) => choices.get(key) ?? "";

/** Sets some keys, and removes those that are given no text. Unless it is `settled`, more changes are expected. */
export function select(changes, settled = true) {
  const next = new URLSearchParams(choices);
  next.delete("at");
  for (const [key, text] of Object.entries(changes)) {
    if (text) next.set(key, text);
    else next.delete(key);
  }
  adopt(next);
  if (settled) writeFragment();
  else settling = setTimeout(writeFragment, SETTLING_TIME);
}

/** Calls `react` whenever one of these keys has changed. */
export const watch = (keys, react) => watchers.push({ keys, react });

const TIME_UNITS = { s: 1e9, ms: 1e6, us: 1e3, µs: 1e3, ns: 1 };

/** A time as `--from` takes it, in ns; NaN if it is none. */
export function parseInstant(text) {
  const [, number, unit] = /^\s*(-?[\d.]+)\s*([mnuµ]?s)\s*$/.exec(text) ?? [];
  return Math.round(Number(number) * TIME_UNITS[unit]);
}

/** To the last digit. Either end of all time is "". */
export function instantText(ns) {
  if (!Number.isFinite(ns)) return "";
  const unit = Object.keys(TIME_UNITS).find((name) => Math.abs(ns) >= TIME_UNITS[name]) ?? "s";
  return `${ns / TIME_UNITS[unit]}${unit}`;
}

/** Its start and its end, which are infinite where they are open. */
export function selectedSpan() {
  const [from, to] = [parseInstant(selected("from")), parseInstant(selected("to"))];
  return [Number.isNaN(from) ? -Infinity : from, Number.isNaN(to) ? Infinity : to];
}

export const selectSpan = (from, to, settled) => select({ from: instantText(from), to: instantText(to) }, settled);
