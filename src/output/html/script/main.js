// Puts the page together from what the data holds.
import { readReport } from "./data.js";
import { button, html, menu } from "./dom.js";
import { evidenceOf, findingsCard, showSubject } from "./findings.js";
import { ioCards, ioFacts, pooledIoCards } from "./io.js";
import { overheadCards, trendCard } from "./overheads.js";
import { efficiencyFacts, parallelCards } from "./parallel.js";
import { profileCards, profileFacts, rankCards } from "./profile.js";
import { resultCards, verdictFacts } from "./results.js";
import { scheduleCards, scheduleFacts } from "./schedule.js";
import { tableCard, textColumn } from "./table.js";
import { commonTimeLine } from "./timeline.js";
import { baseName, count, counted } from "./units.js";

/** With more sources than this, a menu picks the one to show. */
const MOST_STACKED = 4;

const report = readReport();
const detailed = report.sources.filter((source) => source.functions);
const alone = report.sources.length === 1 && report.read === 1;
const mainArea = html("main");
const links = html("div");
let picked = 0;

const cards = (...content) => html("div", { class: "cards" }, content);

function factsOf(source) {
  const [first, ...others] = [profileFacts, efficiencyFacts, ioFacts, scheduleFacts, verdictFacts]
    .map((of) => of(source))
    .filter(Boolean);
  first?.append(...others.flatMap((list) => [...list.children]));
  return first;
}

function nameSources() {
  const names = report.sources.map((source) => baseName(source.path));
  const unique = new Set(names).size === names.length;
  report.sources.forEach((source, i) => (source.name = unique ? names[i] : source.path));
}

function sourcePart(source, timeLine) {
  source.element = cards(
    !alone && factsOf(source),
    parallelCards(source),
    profileCards(source, build),
    ioCards(source),
    overheadCards(source),
    scheduleCards(source),
    resultCards(source, report),
    timeLine,
  );
  return (
    source.element.childElementCount > 0 && [
      !alone && html("h2", { id: source.id("source") }, source.name),
      source.element,
    ]
  );
}

function pooledPart(set) {
  set.element = cards(rankCards(set), pooledIoCards(set, report.sources), overheadCards(set), resultCards(set, report));
  return set.element;
}

function sourceMenu() {
  const choice = menu(
    "Source",
    detailed.map((source) => source.name),
    (index) => {
      picked = index;
      build("picked");
    },
  );
  Object.assign(choice.lastChild, { id: "picked", selectedIndex: picked });
  return cards(choice);
}

function sourcesCard() {
  const rows = report.sources.flatMap((source) => [
    { source: source.name, key: "path", value: source.path },
    { source: source.name, key: "format", value: source.table("sources")[0].format },
    ...source.table("metadata").map((row) => ({ source: source.name, ...row })),
  ]);
  return tableCard(
    { id: "sources", title: "Sources", firstRows: 8 },
    [
      textColumn("Source", (row) => (alone ? "" : row.source)),
      textColumn("Key", "key"),
      { ...textColumn("Value", "value"), wraps: true },
    ],
    rows,
  );
}

function follow(set, finding) {
  if (detailed.length > MOST_STACKED && detailed.includes(set) && set !== detailed[picked]) {
    picked = detailed.indexOf(set);
    build();
  }
  const target = evidenceOf(set, finding.rule);
  showSubject(target, finding.subject);
  location.hash = target.id;
}

/** `focus` is the id of the control that asked for it. */
function build(focus) {
  const { scrollY } = window;
  mainArea.style.minHeight = focus ? `${mainArea.offsetHeight}px` : "";
  const timeLine = commonTimeLine(report.sources);
  const shown = detailed.length > MOST_STACKED ? [detailed[picked]] : detailed;
  const ownOverheads = report.sources.flatMap((source) => source.table("overheads"));
  const lead = cards(alone && factsOf(report.sources[0]), report.compared && verdictFacts(report.pooled[0]));
  const parts = html(
    "div",
    null,
    lead,
    cards(
      !alone && timeLine,
      trendCard(ownOverheads.length ? ownOverheads : report.pooled.flatMap((set) => set.table("overheads"))),
    ),
    report.pooled.map(pooledPart),
    shown !== detailed && sourceMenu(),
    shown.map((source) => sourcePart(source, alone && timeLine)),
    cards(sourcesCard()),
  );
  mainArea.replaceChildren(parts);
  lead.append(findingsCard([...report.pooled, ...report.sources], follow));
  const targets = [...mainArea.querySelectorAll("h2, section")].filter(
    (each) => shown.length < 2 || !shown.some((source) => source.element.contains(each)),
  );
  links.replaceChildren(
    ...targets.map((each) => html("a", { href: `#${each.id}` }, each.getAttribute("aria-label") ?? each.textContent)),
  );
  if (!focus) return;
  document.getElementById(focus).focus({ preventScroll: true });
  window.scrollTo({ top: scrollY });
}

function themeButton() {
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const { dataset } = document.documentElement;
  const apply = (isDark) => {
    dataset.theme = isDark ? "dark" : "light";
    element.textContent = isDark ? "Light" : "Dark";
  };
  const element = button("", () => apply(dataset.theme !== "dark"));
  dark.addEventListener("change", () => apply(dark.matches));
  apply(dark.matches);
  return element;
}

function pageHeader() {
  const names = (sources) =>
    sources.length > MOST_STACKED || !sources.length
      ? counted(sources.length || report.read, "source")
      : sources.map((source) => source.name).join(", ");
  const side = (name) => names(report.sources.filter((source) => source.side === name));
  const title = report.compared
    ? `${side("candidate")} against ${side("baseline")}`
    : names(report.read > report.sources.length ? [] : report.sources);
  const notes = [
    report.failed && `${counted(report.failed, "more source")} could not be read.`,
    !report.compared &&
      detailed.length > 0 &&
      detailed.length < report.read &&
      `Of ${count(report.read)} sources, ${count(detailed.length)} are shown in detail.`,
  ];
  document.title = `${title} – perfloom`;
  return html(
    "header",
    null,
    html("div", null, html("h1", null, title), html("p", { class: "remark" }, notes.filter(Boolean).join(" "))),
    themeButton(),
  );
}

nameSources();
document.body.append(
  pageHeader(),
  html("nav", { "aria-label": "Contents" }, links),
  mainArea,
  html("footer", null, "Made by perfloom. This file holds all of its data, and loads nothing."),
);
build();
