// Sorts the blocks of a section into cards.
import { CARD_MAKERS } from "./charts.js";
import { button, html } from "./dom.js";
import { findingsCard, leadCard, proseCard } from "./prose.js";
import { select } from "./selection.js";
import { VariantCard } from "./variants.js";

const isEmpty = (block) => !block.profile && (block.rows ?? block.items).length === 0;

/** A group has a `kind` (lead, findings, prose or variants), its `blocks`, and for variants their `name`. */
function groupBlocks(blocks) {
  const lead = { kind: "lead", blocks: [] };
  const groups = [lead];
  const start = (kind, name) => groups[groups.push({ kind, name, blocks: [] }) - 1];
  let open = lead;
  for (const block of blocks) {
    const isAside = block.kind === "remark" && !block.gap;
    if (block.kind === "fact" || block.kind === "headline") {
      lead.blocks.push(block);
    } else if (block.kind in CARD_MAKERS) {
      block.remarks = [];
      const earlier = block.id && groups.find(({ name }) => name === block.id);
      open = isEmpty(block) ? null : earlier || start("variants", block.id);
      open?.blocks.push(block);
    } else if (isAside && open?.kind === "variants") {
      open.blocks.at(-1).remarks.push(block.text);
    } else if (open || !isAside || !block.extra) {
      const kind = block.kind === "finding" ? "findings" : "prose";
      const continues = open && (isAside || (open.kind === kind && (!block.gap || kind === "findings")));
      if (!continues) open = start(kind);
      open.blocks.push(block);
    }
  }
  return groups.filter((group) => group.blocks.length);
}

export class Section {
  cards = new Map();
  body = html("div", { class: "cards" });

  /** `head` is its title block. */
  constructor(head, blocks, number) {
    Object.assign(this, { head, number, groups: groupBlocks(blocks) });
  }

  /** Sections without a title hold the cards that the page has once. */
  idOf(group) {
    if (!this.head.label && group.name) return group.name;
    return `${group.name ?? `card${this.groups.indexOf(group)}`}-${this.number}`;
  }

  cardOf(group, linkTo) {
    if (group.kind === "lead") return leadCard(group.blocks);
    if (group.kind === "prose") return proseCard(group.blocks);
    if (group.kind === "findings") return findingsCard(group.blocks, this.idOf(group), linkTo);
    const tell = (menu, option) => this.cards.forEach((each) => each.choose(menu, option));
    this.cards.set(group, new VariantCard(group.blocks, this.idOf(group), tell));
    return this.cards.get(group).element;
  }

  /** A `folded` section shows only its lead and its findings, until it is unfolded. */
  build(linkTo, folded) {
    const add = (groups) => {
      for (let i = 0; i < groups.length; i++) {
        const isPair = groups[i].blocks[0].half && groups[i + 1]?.blocks[0].half;
        for (const group of isPair ? [groups[i], groups[++i]] : [groups[i]])
          this.body.appendChild(this.cardOf(group, linkTo)).classList.toggle("half", Boolean(isPair));
      }
    };
    const later = this.groups.filter(({ kind }) => folded && kind !== "lead" && kind !== "findings");
    add(this.groups.filter((group) => !later.includes(group)));
    if (!later.length) return;
    this.unfold = () => {
      this.unfold = null;
      opener.remove();
      add(later);
    };
    const opener = this.body.appendChild(html("div", null, button("Show its tables and charts", this.unfold)));
  }

  point(group, evidence) {
    this.unfold?.();
    const metric = group.blocks[0].profile?.metrics.find(({ name }) => name === evidence.option);
    if (metric) select({ metric: metric.name }, false);
    this.cards.get(group).point(evidence);
  }
}
