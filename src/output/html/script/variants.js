// The card of a table or a chart, with the menus that pick one of its variants.
import { CARD_MAKERS } from "./charts.js";
import { distinct, most } from "./data.js";
import { button, menu } from "./dom.js";

const optionOf = (block, name) => block.choices.find((choice) => choice.menu === name)?.option;

export class VariantCard {
  /** `tell(menu, option)` passes a choice on to all cards of the section. */
  constructor(blocks, id, tell) {
    Object.assign(this, { blocks, id, tell });
    this.show(blocks[0]);
  }

  /** A menu offers what goes with the choices in the menus before it. */
  control({ menu: name, option, isSwitch }, before) {
    const fitting = this.blocks.filter((block) => before.every((each) => optionOf(block, each.menu) === each.option));
    const options = distinct(fitting, (block) => optionOf(block, name));
    if (options.length < 2) return null;
    const pick = (picked) => {
      this.tell(name, picked);
      [...this.element.querySelectorAll("[data-menu]")].find((each) => each.dataset.menu === name)?.focus();
    };
    if (isSwitch) {
      const other = options.find((each) => each !== option);
      return button(name, () => pick(other), { "aria-pressed": Boolean(option), "data-menu": name });
    }
    const element = menu(name, options, (index) => pick(options[index]));
    element.lastChild.selectedIndex = options.indexOf(option);
    element.lastChild.dataset.menu = name;
    return element;
  }

  show(block) {
    const wanted = this.element?.querySelector("input[type=search]")?.value;
    const controls = block.choices.map((choice, i) => this.control(choice, block.choices.slice(0, i)));
    const fixed = block.choices.filter(({ option, isSwitch }, i) => !controls[i] && option && !isSwitch);
    this.block = block;
    this.content = CARD_MAKERS[block.kind](block, {
      id: this.id,
      title: block.title,
      about: [block.about, ...fixed.map((choice) => `${choice.menu}: ${choice.option}.`)].filter(Boolean).join(" "),
      controls,
      subject: block.choices.flatMap(({ option }) => option ?? []).join(", "),
      remarks: block.remarks,
    });
    if (!this.element) {
      this.element = this.content;
      return;
    }
    if (block.title) this.element.setAttribute("aria-label", block.title);
    this.element.replaceChildren(...this.content.childNodes);
    this.content.redraw?.();
    const search = wanted && this.element.querySelector("input[type=search]");
    if (search) Object.assign(search, { value: wanted }).dispatchEvent(new Event("input"));
  }

  /** Shows the one of `blocks` that is most like the present variant. */
  showNearest(blocks) {
    if (!blocks.length || blocks.includes(this.block)) return;
    const likeness = (block) => this.block.choices.filter((each) => optionOf(block, each.menu) === each.option).length;
    const best = most(blocks, likeness);
    this.show(blocks.find((block) => likeness(block) === best));
  }

  choose(name, option) {
    this.showNearest(
      this.blocks.filter((block) => block.choices.some((each) => each.menu === name && each.option === option)),
    );
  }

  point(evidence) {
    const { option, row } = evidence;
    const offering = this.blocks.filter((block) => option && block.choices.some((each) => each.option === option));
    const candidates = offering.length ? offering : this.blocks;
    const holding = candidates.filter((block) => row && block.rows?.some(([key]) => key === row));
    this.showNearest(holding.length ? holding : candidates);
    this.content.point?.(evidence);
  }
}
