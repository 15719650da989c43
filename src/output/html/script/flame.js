// A flame graph with its root on top, which zooms and searches by pointer and by keyboard.
//
// It draws a *model*, which has:
//   root                     a box, with `name`, `module`, `total`, `depth`, `parent` and `children`, and perhaps a
//                            `label` in place of its name, a `note` after it, and the part that is `waiting`
//   describe(box), figures(box)   a sentence, and the columns of a CSV file
//   paint(chart)             `fillOf(box)`, a `key` of names and fills, and perhaps a `waitingFill`
//   placeOf(box), boxAt(place)    between a box and a text that the selection can hold
//   search(isWanted)         the `count` and `share` of the outermost matches, `placeOf(turn)` for each, the largest
//                            first, and `leads(box)`: whether there is one in or under a box
import { endChart, fittedName, label, legend, newChart, swatch, textWidth } from "./axes.js";
import { costKeys, selectedCosts } from "./costs.js";
import { differenceModel } from "./difference.js";
import { button, html, searchBox, svg } from "./dom.js";
import { figure } from "./figure.js";
import { functionKey } from "./functions.js";
import { select, selected, watch } from "./selection.js";
import { describeSelection } from "./selector.js";
import { stackModel } from "./stacks.js";
import { count, counted } from "./units.js";

const BOX_HEIGHT = 19;
const NARROWEST_BOX = 2;
const NARROWEST_LABEL = 34;
/** How many levels are drawn above the box that is zoomed in on, and how many below it. */
const MOST_LEVELS = 256;
/** How many of its callers are in sight. */
const CALLERS_IN_SIGHT = 5;

/**
 * The boxes that are wide enough to see, depth first, each with its left edge, its width and its row. `narrow` are the
 * first that are not, under no match; `isDeeper` tells whether levels were left out.
 */
function layOut(focus, width, matches) {
  const above = [];
  for (let box = focus.parent; box; box = box.parent) above.push(box);
  const isMatched = above.some(matches);
  const isDeep = above.splice(MOST_LEVELS, above.length - MOST_LEVELS - 1).length > 0;
  const layout = { placed: above.reverse().map((box, row) => ({ box, x: 0, width, row })), narrow: [], isDeep };
  for (const pending = [{ box: focus, x: 0, width, row: above.length, isMatched }]; pending.length;) {
    const place = pending.pop();
    const { box, row } = place;
    const [wide, isLast] = [[], box.depth - focus.depth === MOST_LEVELS];
    let { x } = place;
    layout.placed.push(place);
    for (const child of box.children) {
      const size = (child.total / focus.total) * width;
      const next = { box: child, x, width: size, row: row + 1, isMatched: place.isMatched || matches(box) };
      if (size >= NARROWEST_BOX && !isLast) wide.push(next);
      else if (!next.isMatched && size > 0) layout.narrow.push(next);
      layout.isDeep ||= isLast;
      x += Math.max(size, 0);
    }
    pending.push(...wide.reverse());
  }
  return layout;
}

function neighbour(place, key, placed) {
  const row = placed.filter((other) => other.row === place.row);
  if (key === "ArrowUp") return placed.slice(0, placed.indexOf(place)).findLast((other) => other.row < place.row);
  if (key === "ArrowDown") return placed.find((other) => other.box.parent === place.box);
  return row[row.indexOf(place) + (key === "ArrowLeft" ? -1 : 1)];
}

function boxText({ label: own, name, note }, width) {
  const after = note && textWidth(note) < width / 2 ? ` ${note}` : "";
  return own ?? fittedName(name, width - (after ? textWidth(after) : 0)) + after;
}

class FlameGraph {
  readout = html("p", { class: "readout", "aria-live": "polite" });
  status = html("span", { class: "remark", role: "status" });
  next = button("Next match", () => this.showNextMatch());
  cursor = svg("rect", { height: BOX_HEIGHT - 1, fill: "none", stroke: "var(--ink)", "stroke-width": 2 });

  /** `key(name)` gives its keys in the selection, and `alsoSelect(box)` what else zooming in on a box changes. */
  constructor(options, key, alsoSelect) {
    Object.assign(this, { key, alsoSelect });
    this.search = searchBox("Search flame graph", () => select({ [key("search")]: this.search.value }, false));
    this.search.addEventListener("keydown", (event) => event.key === "Enter" && this.showNextMatch());
    this.element = figure({
      ...options,
      kind: "flame live",
      controls: [
        options.controls,
        button("Reset zoom", () => this.zoom(this.model.root)),
        this.search,
        this.next,
        this.status,
      ],
      footer: this.readout,
      draw: (width) => this.draw(width),
      rows: () => this.rows(),
    });
    this.element.point = ({ row }) => select({ [key("search")]: row }, false);
    this.listen(this.element.drawing);
  }

  listen(drawing) {
    drawing.tabIndex = 0;
    drawing.setAttribute("role", "application");
    drawing.setAttribute("aria-label", "Flame graph. Arrow keys move, Enter zooms in, Escape zooms out.");
    drawing.addEventListener("keydown", (event) => this.press(event));
    drawing.addEventListener("blur", () => this.cursor.remove());
    drawing.addEventListener("click", (event) => this.boxUnder(event) && this.zoom(this.boxUnder(event)));
    drawing.addEventListener("pointermove", (event) => this.describe(this.boxUnder(event) ?? this.focus));
  }

  /** Shows a model as the selection says. */
  show(model) {
    const [wanted, before] = [selected(this.key("search")), this.focus];
    if (this.search.value !== wanted) this.search.value = wanted;
    if (model !== this.model || wanted.toLowerCase() !== this.wanted) {
      Object.assign(this, { model, wanted: wanted.toLowerCase(), turn: -1 });
      this.found = wanted ? model.search((each) => this.isWanted(each)) : null;
    }
    this.focus = model.boxAt(selected(this.key("zoom")));
    this.describe(this.focus);
    this.showStatus();
    this.element.redraw();
    if (this.focus !== before && this.current)
      this.element.drawing.scrollTop = Math.max(this.current.row - CALLERS_IN_SIGHT, 0) * BOX_HEIGHT;
  }

  showStatus() {
    const { found, turn } = this;
    this.next.hidden = !found?.count;
    const places = found && (turn < 0 ? "" : `; this is number ${count(turn + 1)}`);
    this.status.textContent = !found
      ? ""
      : found.count
        ? `Matches: ${found.share} in ${counted(found.count, "place")}${places}`
        : "No match";
  }

  showNextMatch() {
    if (!this.found?.count) return;
    this.turn = (this.turn + 1) % this.found.count;
    this.zoom(this.model.boxAt(this.found.placeOf(this.turn)));
    this.showStatus();
  }

  describe(box) {
    this.readout.textContent = this.model.describe(box);
  }

  zoom(box) {
    select({ [this.key("zoom")]: this.model.placeOf(box), ...this.alsoSelect?.(box) });
  }

  boxUnder({ clientX, clientY }) {
    const frame = this.element.drawing.firstChild?.getBoundingClientRect();
    if (!frame) return null;
    const [at, wanted] = [clientX - frame.left, Math.floor((clientY - frame.top - this.top) / BOX_HEIGHT)];
    return this.marks.find(({ x, width, row }) => row === wanted && x <= at && at < x + width)?.box;
  }

  press(event) {
    if (event.key === "Enter") this.zoom(this.current.box);
    else if (event.key === "Escape") this.zoom(this.model.root);
    else if (event.key.startsWith("Arrow"))
      this.current = neighbour(this.current, event.key, this.placed) ?? this.current;
    else return;
    event.preventDefault();
    if (event.key === "Escape") this.current = this.placed[0];
    const { box, x, width, row } = this.current;
    for (const [name, value] of Object.entries({ x, width, y: this.top + row * BOX_HEIGHT }))
      this.cursor.setAttribute(name, value);
    this.element.drawing.firstChild.appendChild(this.cursor).scrollIntoView({ block: "nearest" });
    this.describe(box);
  }

  isWanted({ name, module }) {
    return `${name}\n${module}`.toLowerCase().includes(this.wanted);
  }

  /** Matches in boxes that are too narrow to draw get a mark, which zooms in like a box. */
  markMatches(narrow, width) {
    const marks = [];
    for (const { box, x, row } of this.found?.count ? narrow : []) {
      const isCovered = marks.at(-1)?.row === row && Math.abs(x - marks.at(-1).x) < NARROWEST_BOX + 1;
      if (!isCovered && this.found.leads(box))
        marks.push({ box, row, x: Math.min(x, width - NARROWEST_BOX), width: NARROWEST_BOX + 1, isMark: true });
    }
    return marks;
  }

  // All boxes of one colour are one path, which is many times faster to draw than an element for each.
  drawBoxes(places, matches, { fillOf, waitingFill }) {
    const [paths, labels] = [new Map(), []];
    const add = (fill, isFaint, x, y, width) => {
      const key = `${fill}\n${isFaint ? 0.45 : 1}`;
      const size = Math.max(width - 1, 0.7).toFixed(1);
      paths.set(key, `${paths.get(key) ?? ""}M${x.toFixed(1)} ${y}h${size}v${BOX_HEIGHT - 1}h-${size}z`);
    };
    for (const { box, x, width, row, isMark } of places) {
      const [y, isMatch] = [this.top + row * BOX_HEIGHT, isMark || matches(box)];
      const isFaint = box.depth < this.focus.depth || (this.wanted && !isMatch);
      add(isMatch ? "var(--match)" : box.parent ? fillOf(box) : "var(--band)", isFaint && !isMatch, x, y, width);
      const text = width >= NARROWEST_LABEL && boxText(box, width - 8);
      if (text) labels.push(label(x + 4, y + BOX_HEIGHT / 2 - 0.5, text, "start", isMatch ? "on-match" : "ink"));
    }
    for (const { box, x, width, row } of waitingFill ? places : []) {
      const size = (width * box.waiting) / box.total;
      if (size >= NARROWEST_BOX) add(waitingFill, false, x + width - size, this.top + row * BOX_HEIGHT, size);
    }
    const shapes = [...paths].map(([key, d]) => {
      const [fill, opacity] = key.split("\n");
      return svg("path", { d, fill, "fill-opacity": opacity });
    });
    return svg("g", null, shapes, labels);
  }

  draw(width) {
    const chart = newChart(width);
    const paint = this.model.paint(chart);
    const names = paint.key.map(([name]) => name);
    this.top = names.length ? legend(chart, names, 0, (i, x, y) => swatch(x, y, paint.key[i][1])) : 0;
    const matches = (box) => Boolean(this.wanted && box.parent) && this.isWanted(box);
    const { placed, narrow, isDeep } = layOut(this.focus, width, matches);
    this.placed = placed;
    this.current = placed.find(({ box }) => box === this.focus);
    const marks = this.markMatches(narrow, width);
    this.marks = [...marks, ...placed];
    chart.append(this.drawBoxes([...placed, ...marks], matches, paint));
    const bottom = this.top + (this.marks.reduce((last, { row }) => Math.max(last, row), 0) + 1) * BOX_HEIGHT;
    if (isDeep)
      chart.append(label(4, bottom + 10, `Only ${MOST_LEVELS} levels up and down are drawn.`, "start", "faint"));
    return endChart(chart, bottom + (isDeep ? BOX_HEIGHT : 0));
  }

  rows() {
    return this.placed
      .filter(({ box }) => box.parent)
      .map(({ box }) => ({ depth: box.depth - 1, name: box.name, module: box.module, ...this.model.figures(box) }));
  }
}

/** A graph with a button that switches between two models, which `makeModel(isPressed)` gives. */
function switchedGraph(options, { key, title, name, modelKeys, makeModel, alsoSelect }) {
  const flip = () => select({ [key(name)]: !selected(key(name)) && "yes", [key("zoom")]: "" });
  const toggle = button(title, flip);
  const graph = new FlameGraph({ ...options, controls: toggle }, key, alsoSelect);
  let [model, modelKey] = [null, null];
  function update() {
    const now = JSON.stringify([key(name), ...modelKeys].map(selected));
    if (now !== modelKey) [model, modelKey] = [makeModel(Boolean(selected(key(name)))), now];
    toggle.setAttribute("aria-pressed", Boolean(selected(key(name))));
    graph.show(model);
  }
  watch([...[name, "zoom", "search"].map(key), ...modelKeys], update);
  update();
  return graph.element;
}

export function flameCard(block, options) {
  const { profile } = block;
  if (!profile) {
    const makeModel = (isPressed) => differenceModel(block, isPressed ? "baseline" : "candidate");
    const key = (name) => `${name}-${options.id}`;
    return switchedGraph(options, { key, title: "Baseline's widths", name: "baseline", modelKeys: [], makeModel });
  }
  const subject = () =>
    `${describeSelection(selectedCosts(profile))}${selected(profile.key("inverted")) && ", inverted"}`;
  return switchedGraph(
    { ...options, subject },
    {
      key: profile.key,
      title: "Inverted",
      name: "inverted",
      modelKeys: costKeys(profile),
      makeModel: (isPressed) => stackModel(selectedCosts(profile), isPressed),
      alsoSelect: (box) => ({ [profile.key("function")]: functionKey(box) }),
    },
  );
}
