// The bar that shows and changes what is selected of a profile.
import { costKeys, selectedCosts } from "./costs.js";
import { button, html, menu } from "./dom.js";
import { remarkOf } from "./figure.js";
import { faultOf, FILTERS } from "./filters.js";
import { instantText, parseInstant, select, selected, watch } from "./selection.js";
import { cost, percent, time } from "./units.js";

const FILTER_HINTS = {
  focus: "Keeps the stacks that have a function which matches this regular expression.",
  ignore: "Drops the stacks that have a function which matches this regular expression.",
  hide: "Gives the cost of the functions that match this regular expression to their callers.",
};

export function metricTitle({ name, isWaiting, hasWaiting }) {
  return isWaiting ? `waiting (${name})` : hasWaiting ? `${name} (running and waiting)` : name;
}

const quoted = (word) => (/^[\w.:/=+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

const pickedTracks = ({ profile, threads }) => profile.tracks.filter(({ number }) => threads.has(number));

/** The options under which the command gives the same figures; null if `--track` cannot name these threads. */
function optionsOf(costs) {
  const { profile, from, to, metric, threads, filters } = costs;
  const pattern = pickedTracks(costs)[0]?.pattern;
  const isNamed = profile.tracks.every((track) => (track.pattern === pattern) === threads.has(track.number));
  if ((threads.size && !(pattern && isNamed)) || to <= profile.origin) return null;
  const values = {
    from: from > profile.origin && instantText(from - profile.origin),
    to: instantText(to - profile.origin),
    track: pattern,
    event: metric !== profile.metrics[0] && metric.name,
    ...Object.fromEntries(FILTERS.map((key, place) => [key, filters[place]])),
  };
  return Object.entries(values)
    .flatMap(([key, value]) => (value ? `--${key} ${quoted(value)}` : []))
    .join(" ");
}

/** The selection in words, for the title of what is saved. */
export function describeSelection(costs) {
  const { from, to, metric, filters, hasSpan } = costs;
  const tracks = pickedTracks(costs);
  return [
    metricTitle(metric),
    hasSpan && `${instantText(from) || "start"} to ${instantText(to) || "end"}`,
    tracks.length > 3 ? `${tracks.length} threads` : tracks.map(({ title }) => title),
    FILTERS.map((key, place) => filters[place] && `${key} ${filters[place]}`),
  ]
    .flat()
    .filter(Boolean)
    .join(", ");
}

function describeCosts({ metric, total: [kept], whole, waiting }) {
  if (!kept) return "The selection keeps nothing.";
  const noun =
    metric.ofRegions && metric.name === "time"
      ? "in regions"
      : `of ${waiting ? `${metric.name} time` : metricTitle(metric)}`;
  const what = `${cost(kept, metric.unit)} ${noun}`;
  const share = kept !== whole && `${percent(kept / whole)} of ${cost(whole, metric.unit)}`;
  return `${[what, share, waiting && `${cost(waiting.total[0], metric.unit)} of it waiting`].filter(Boolean).join(", ")}.`;
}

function sizeRemarks({ grain, cut, isTimed }) {
  return [
    grain > 1 &&
      isTimed &&
      `To keep the page small, a span starts and ends at a multiple of ${time(grain)}. Its figures are exact.`,
    cut > 0 &&
      `Calls with under ${Number((100 * cut).toPrecision(2))}% are shown together as [small calls]. With nothing narrowed, the table still has each function's exact figures. All else lacks those calls.`,
  ];
}

/** `faultIn(text)` says why a text is refused. The element gets the member `show(text)`. */
function textField(key, hint, faultIn, refuse) {
  const title = key[0].toUpperCase() + key.slice(1);
  const input = html("input", { type: "text", name: key, title: hint, spellcheck: "false", autocapitalize: "off" });
  const check = () => {
    const fault = input.value && faultIn(input.value);
    input.setAttribute("aria-invalid", Boolean(fault));
    if (fault) refuse(`${title}: ${fault}.`);
    return !fault;
  };
  input.addEventListener("change", () => {
    refuse("");
    if (check()) select({ [key]: input.value });
  });
  const show = (text) => {
    input.value = text;
    check();
  };
  return Object.assign(html("label", null, title, " ", input), { show });
}

export function selectionCard({ profile }, { id }) {
  const { metrics, tracks } = profile;
  const [status, fault] = [html("span", { role: "status" }), html("span", { class: "alarm", role: "alert" })];
  const options = html("code", { title: "The command gives the same figures with these options." });
  const refuse = (text) => (fault.textContent = text);
  const timeFault = (text) => Number.isNaN(parseInstant(text)) && "write a time with its unit, such as 1.5s or 200ms";
  const ends = ["from", "to"].map((key) => textField(key, "A time, such as 1.5s or 200ms.", timeFault, refuse));
  const filters = FILTERS.map((key) => textField(key, FILTER_HINTS[key], faultOf, refuse));
  const metricMenu = menu("Metric", metrics.map(metricTitle), (place) =>
    select({ metric: place && metrics[place].name }),
  );
  const threadMenu = menu("Thread", ["All", ...tracks.map(({ title }) => title), "Several"], (place) =>
    select({ [profile.key("threads")]: place && String(tracks[place - 1].number) }),
  );
  threadMenu.lastChild.lastChild.hidden = threadMenu.lastChild.lastChild.disabled = true;
  const narrowing = costKeys(profile).filter((key) => key !== "metric");
  const clear = button("Clear", () => select(Object.fromEntries(narrowing.map((key) => [key, ""]))));
  const element = html(
    "div",
    { id, class: "card selection live", role: "group", "aria-label": "Selection" },
    html("div", { class: "controls" }, [
      metrics.length > 1 && metricMenu,
      tracks.length > 1 && threadMenu,
      profile.isTimed && ends,
      filters,
    ]),
    html("div", { class: "summary" }, html("p", null, status, " ", options, " ", fault), clear),
    remarkOf(sizeRemarks(profile)),
  );
  function update() {
    const costs = selectedCosts(profile);
    const picked = tracks.findIndex(({ number }) => costs.threads.has(number));
    refuse("");
    metricMenu.lastChild.selectedIndex = metrics.indexOf(costs.metric);
    threadMenu.lastChild.selectedIndex = costs.threads.size > 1 ? tracks.length + 1 : picked + 1;
    ["from", "to"].forEach((key, place) => ends[place].show(instantText(costs[key]) || selected(key)));
    FILTERS.forEach((key, place) => filters[place].show(selected(key)));
    status.textContent = describeCosts(costs);
    options.textContent = optionsOf(costs) ?? "";
    clear.disabled = !narrowing.some(selected);
    element.classList.toggle("narrowed", costs.isNarrowed || costs.metric !== metrics[0]);
  }
  watch(costKeys(profile), update);
  update();
  return element;
}
