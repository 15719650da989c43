// Puts the page together from its blocks.
import { readPage } from "./data.js";
import { button, html } from "./dom.js";
import { Section } from "./section.js";
import { select, selected, watch } from "./selection.js";

/** With more titles than this, all sections but the first start folded. */
const MOST_UNFOLDED = 6;

const page = await readPage();
const sections = page.sections.map(({ head, blocks }, number) => new Section(head, blocks, number));
const titled = sections.filter(({ head }) => head.label);
const alone = titled.length === 1 ? titled[0] : null;

/** The first card that the evidence names, in its own section or else in any. Without one, the first that has its row. */
function findEvidence(own, { cards = "", row }) {
  const cardsOf = (section) =>
    section.groups.filter(({ kind }) => kind === "variants").map((group) => ({ section, group }));
  for (const near of [[own], sections.filter((section) => !section.head.label), sections]) {
    for (const name of cards.split(" ")) {
      const found = near.flatMap(cardsOf).find(({ group }) => group.name === name);
      if (found) return found;
    }
  }
  const holds = (block) => block.rows?.some(([key]) => key === row);
  return cardsOf(own).find(({ group }) => row && group.blocks.some(holds)) ?? cardsOf(own)[0];
}

/** Scrolls to the card that the fragment names. */
function showTarget() {
  document.querySelector(".target")?.classList.remove("target");
  const target = document.getElementById(selected("at"));
  target?.classList.add("target");
  target?.scrollIntoView();
}

// A plain link would drop the selection from the fragment.
function linkToCard(id, text, before) {
  const click = (event) => {
    event.preventDefault();
    before?.();
    select({ at: id });
    showTarget();
    const target = document.getElementById(id);
    target.tabIndex = -1;
    target.focus({ preventScroll: true });
  };
  return html("a", { href: `#${id}`, click }, text);
}

function evidenceLink(own, evidence) {
  const { section, group } = findEvidence(own, evidence) ?? {};
  return section && linkToCard(section.idOf(group), "See the evidence", () => section.point(group, evidence));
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
  const title = page.title ?? titled.map(({ head }) => head.label).join(", ");
  // The title of a lone section may say more than its input does: "300 Darshan logs".
  const about =
    alone && [!alone.head.label.startsWith(title) && alone.head.label, alone.head.text].filter(Boolean).join(": ");
  document.title = [title, about, page.filters, "perfloom"].filter(Boolean).join(" – ");
  const lines = [
    alone && html("p", { class: "subtitle" }, about),
    [page.filters, page.notice].map((text) => text && html("p", { class: "filters" }, text)),
  ];
  return html("header", null, html("div", null, html("h1", null, title), lines), themeButton());
}

function sectionPart(section) {
  const { label, text } = section.head;
  section.build(
    (evidence) => evidenceLink(section, evidence),
    titled.length > MOST_UNFOLDED && titled.indexOf(section) > 0,
  );
  const heading = label &&
    !alone && [html("h2", { id: `section-${section.number}` }, label), html("p", { class: "subtitle" }, text)];
  return [heading, section.body];
}

const mainArea = html("main", null, sections.map(sectionPart));
const targets = [...mainArea.querySelectorAll("h2, section[aria-label]")].filter(
  (each) => alone || !titled.some(({ body }) => body.contains(each)),
);
const links = targets.map((each) => linkToCard(each.id, each.getAttribute("aria-label") ?? each.textContent));
document.body.append(
  pageHeader(),
  html("nav", { "aria-label": "Contents" }, html("div", null, links)),
  mainArea,
  html("footer", null, "Made by perfloom. This file holds all of its data, and loads nothing."),
);
watch(["at"], showTarget);
for (const drawing of document.querySelectorAll(".drawing")) drawing.parentNode.redraw?.();
showTarget();
