// The blocks that are words: the lead of a section, its findings and its paragraphs.
import { STYLES } from "./data.js";
import { button, html, withCode } from "./dom.js";
import { card } from "./figure.js";
import { count } from "./units.js";

function wordsOf({ parts, text }) {
  if (!parts) return withCode(text);
  return parts.map(([part, isCode, isStressed]) =>
    isCode || isStressed ? html(isCode ? "code" : "strong", null, part) : part,
  );
}

function paragraph(block) {
  const { kind, label, style } = block;
  if (kind === "quote") return html("pre", null, block.text);
  if (kind === "item")
    return html(
      "p",
      { class: "item" },
      html("strong", { class: STYLES[style] }, label),
      " ",
      html("span", null, block.text),
    );
  return html("p", { class: kind }, label && html("strong", null, `${label}: `), wordsOf(block));
}

export const proseCard = (blocks) => html("div", { class: "card prose" }, blocks.map(paragraph));

/** The headline, then the facts, then what is remarked of the whole. */
export function leadCard(blocks) {
  const ofKind = (wanted) => blocks.filter(({ kind }) => kind === wanted);
  const facts = ofKind("fact").map(({ label, text }) =>
    html("div", null, html("dt", null, label), html("dd", null, text)),
  );
  return html(
    "div",
    { class: "card prose" },
    ofKind("headline").map(paragraph),
    facts.length > 0 && html("dl", { class: "facts" }, facts),
    ofKind("remark").map(paragraph),
  );
}

/** `linkTo(evidence)` gives a link, or nothing. Findings that text leaves out are shown on request. */
export function findingsCard(blocks, id, linkTo) {
  const findings = blocks.filter(({ kind }) => kind === "finding");
  const item = ({ label, text, style, evidence }) =>
    html(
      "li",
      null,
      html("span", { class: STYLES[style] === "alarm" ? "severity warning" : "severity" }, label),
      html("p", null, html("span", { class: "message" }, withCode(text)), " ", linkTo(evidence)),
    );
  const later = findings.filter(({ extra }) => extra);
  const first = findings.filter(({ extra }) => !extra);
  const list = html("ul", { class: "findings" }, first.map(item));
  const showLater = () => {
    for (const each of later) list.append(item(each));
    list.children[first.length].querySelector("a")?.focus();
    more.remove();
  };
  const more = later.length > 0 && button(`Show ${count(later.length)} more`, showLater, { class: "more" });
  return card({ id, title: "Findings" }, list, more, blocks.filter(({ kind }) => kind !== "finding").map(paragraph));
}
